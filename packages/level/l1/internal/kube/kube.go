// Package kube writes an app and its doors as Kubernetes objects.
// Every container meets the restricted level of the Pod Security Standards.
package kube

import "slices"

// Where a [Server] finds its volumes.
const (
	ConfigFolder   = "/etc/sharness"
	IdentityFolder = "/run/identity"
	SessionFolder  = "/.sharness"
	DataFolder     = "/data"
)

// Deployment is all that one policy becomes.
type Deployment struct {
	App   App
	Doors []Workload
	// DoorPort is where every door listens.
	DoorPort int
	// CertificateRole, if set, lets cert-manager's CSI driver ask for the workloads' certificates.
	CertificateRole *Metadata
}

// Workload is a Pod, whose network is closed but for what is listed here.
type Workload struct {
	Metadata
	Callers, Callees []Metadata
	// OutsidePorts are TCP ports of any address.
	OutsidePorts []int
	// Server is the door, or the app's relay. An app without doors has none.
	Server *Server
}

// Server is a container that has the Pod's identity, and answers /livez and /readyz.
type Server struct {
	Image, Command string
	Args           []string
	ProbePort      int
	// Config is the files of [ConfigFolder].
	Config map[string]string
	// IdentityFromSecret takes the identity from a Secret of the workload's name, not from the CSI driver.
	IdentityFromSecret bool
	// Claim, if set, is mounted at [DataFolder].
	Claim *Metadata
	// Secret, if set, names a Secret that is mounted at SecretFolder.
	Secret, SecretFolder string
}

// App is a container that runs once.
type App struct {
	Workload
	Image, Hostname, WorkingDir string
	Env                         []Variable
	MemoryMB, Seconds           int64
	// Folders are empty volumes, and all that it can write.
	Folders []string
	// LowestPort is the first that the relay may listen on.
	LowestPort int
}

// Variable is one of the app's environment.
type Variable struct{ Name, Value string }

// Setenv sets a variable, in place of any other of that name.
func (a *App) Setenv(name, value string) {
	a.Env = slices.DeleteFunc(a.Env, func(v Variable) bool { return v.Name == name })
	a.Env = append(a.Env, Variable{name, value})
}
