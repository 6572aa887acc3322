package l1

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/level/l1/internal/kube"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	doorPort  = 8443
	probePort = 8081
	// The relay shares the app's ports, so it keeps to those of the plain faces and the next.
	firstFacePort  = 1021
	relayProbePort = 1023

	secretsFolder = "/run/kms"
)

// addDoors gives a deployment its doors, and its app the relay. Only the relay has the Pod's identity.
func (f *fleet) addDoors(to *kube.Deployment) (err error) {
	to.DoorPort, to.App.LowestPort = doorPort, firstFacePort
	to.App.Workload, err = f.workload(policy.RoleApp, kube.Server{
		ProbePort: relayProbePort,
		Command:   "sharness-ai",
		Args:      []string{"relay", "--config", kube.ConfigFolder + "/config.json", "--session", kube.SessionFolder},
	})
	if err != nil {
		return err
	}
	f.setRelayVariables(&to.App)
	for _, called := range f.doors {
		if d, own := f.own[called.Role()]; own {
			w, err := f.workload(d.Role(), f.server(d))
			if err != nil {
				return err
			}
			to.Doors = append(to.Doors, w)
		}
	}
	if f.Identity != IdentitySecret {
		to.CertificateRole = new(f.meta("identities"))
	}
	return nil
}

// workload returns a role's Pod, whose network mirrors the role's edges.
func (f *fleet) workload(role string, server kube.Server) (w kube.Workload, err error) {
	w = kube.Workload{Metadata: f.meta(role), OutsidePorts: f.outsidePorts(role), Server: &server}
	for _, e := range f.edges {
		if _, own := f.own[e.To]; own && e.To == role {
			w.Callers = append(w.Callers, f.meta(e.From))
		} else if own && e.From == role {
			w.Callees = append(w.Callees, f.meta(e.To))
		}
	}
	server.Image, server.IdentityFromSecret = cmp.Or(f.DoorImage, "DOOR_IMAGE"), f.Identity == IdentitySecret
	server.Config, err = f.config(role)
	return w, err
}

// config returns the files that a role's process is started with.
func (f *fleet) config(role string) (map[string]string, error) {
	station := policy.ServerConfig{PBP: policy.Version, Manifest: f.manifest, Probes: ":" + strconv.Itoa(relayProbePort)}
	station.Doors, station.Edges = remote.Beyond(role, f.doors, f.edges)
	files := map[string]string{}
	if d, isDoor := f.own[role]; isDoor {
		station.Identity, station.Probes, station.AuditToStdout = kube.IdentityFolder, ":"+strconv.Itoa(probePort), true
		for _, e := range f.edges {
			if e.To == role {
				station.Callers = append(station.Callers, policy.Caller{SPIFFEID: f.spiffeID(e.From), Roles: []string{e.From}})
			}
		}
		if role == policy.RoleKMS {
			station.Secrets = map[string]string{}
			for _, name := range f.secrets {
				station.Secrets[name] = path.Join(secretsFolder, name)
			}
		}
		rows, err := json.Marshal(policy.DoorPolicy{PBP: policy.Version, ID: f.chain[0].ID(), Rows: d.Rows}, jsontext.WithIndent("  "))
		if err != nil {
			return nil, err
		}
		files["rows.json"] = string(rows) + "\n"
	}
	text, err := json.Marshal(station, jsontext.WithIndent("  "), json.Deterministic(true))
	files["config.json"] = string(text) + "\n"
	return files, err
}

// server returns the container that runs a door.
func (f *fleet) server(d policy.Door) kube.Server {
	s := kube.Server{ProbePort: probePort, Command: d.Exec, Args: []string{
		"serve", "--listen", ":" + strconv.Itoa(doorPort), "--session", kube.SessionFolder,
		"--config", kube.ConfigFolder + "/config.json", "--policy", kube.ConfigFolder + "/rows.json",
	}}
	if d.Root != "" {
		s.Args, s.Claim = append(s.Args, "--root", rootInPod(d)), new(f.lasting(d.Vocabulary()))
	}
	if d.Role() == policy.RoleKMS {
		s.Secret, s.SecretFolder = f.lasting(policy.RoleKMS).Name, secretsFolder
	}
	return s
}

// rootInPod is the door's volume or, for a database, a file in it.
func rootInPod(d policy.Door) string {
	if d.Vocabulary() == "db" {
		return path.Join(kube.DataFolder, path.Base(d.Root))
	}
	return kube.DataFolder
}

// setRelayVariables points the app's programs at the relay.
func (f *fleet) setRelayVariables(app *kube.App) {
	app.Setenv(wire.SessionEnv, kube.SessionFolder)
	for _, d := range f.doors {
		if d.Vocabulary() != "net" || !slices.ContainsFunc(f.edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == d.Role() }) {
			continue
		}
		for _, variable := range policy.ProxyVariables() {
			name, value, _ := strings.Cut(variable, "=")
			app.Setenv(name, value)
		}
		for _, row := range d.Rows {
			if row.Where != nil && row.Where.Secret != "" && (row.Op == policy.OpTLS || row.Op == policy.OpHTTP) {
				app.Setenv(row.Where.Secret, keys.SharedStandIn(f.manifest, row.Where.Secret))
			}
		}
	}
}

// notes say what the cluster must provide, and how the doors differ from a launch's.
func (f *fleet) notes() []string {
	notes := []string{"the app can ask the cluster's DNS, which may forward any name: that is a slow way out which no row holds"}
	if f.Identity != IdentitySecret {
		notes = append(notes, "identities come from cert-manager's csi-driver-spiffe, which must have the trust domain "+cmp.Or(f.TrustDomain, "cluster.local")+" and mount its bundle as ca.crt")
	}
	identify := func(role string) {
		if f.Identity == IdentitySecret {
			notes = append(notes, "the Secret "+f.meta(role).Name+" must have tls.crt, tls.key and ca.crt for "+f.spiffeID(role))
		}
	}
	identify(policy.RoleApp)
	for _, called := range f.doors {
		d, own := f.own[called.Role()]
		if !own {
			notes = append(notes, called.Name+" stays at "+called.URL+", and must have this deployment's SPIFFE IDs among its callers")
			continue
		}
		switch identify(d.Role()); {
		case d.Role() == policy.RoleKMS:
			notes = append(notes, "the Secret "+f.lasting(policy.RoleKMS).Name+" must have the keys "+strings.Join(f.secrets, ", "))
		case d.Vocabulary() == "net":
			notes = append(notes, "the app's sites are reached by programs that honour HTTPS_PROXY; localhost is the net door's own Pod")
		case d.Root != "":
			notes = append(notes, d.Name+" has "+rootInPod(d)+" on the claim "+f.lasting(d.Vocabulary()).Name+", which starts empty, and which the app sees only through the door")
		}
	}
	if f.DoorImage == "" {
		notes = append(notes, "no image was named for the doors, so nothing starts until DOOR_IMAGE is replaced; the Containerfile builds one")
	}
	return notes
}
