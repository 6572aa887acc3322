package policy

import "slices"

// Mechanisms is a level-1 document: what the kernel is told for each process.
// It is still symbolic. Paths may start at "~" or ".", and a launch binds them
// to the host.
type Mechanisms struct {
	PBP   int    `json:"pbp"`
	Level int    `json:"level"`
	ID    string `json:"id"`
	// Manifest is the hash that every call between the processes is bound to.
	Manifest Hash `json:"manifest"`
	// Processes has the app first, then one entry per door.
	Processes []Confinement `json:"processes"`
	Edges     []Edge        `json:"edges,omitzero"`
	// Commands has the sandbox of each profile of commands, made anew for every command.
	Commands []Confinement `json:"commands,omitzero"`
}

// Hostname is the name that every sandbox has for itself.
const Hostname = "sharness"

// Confinement is one process's sandbox. Every process also gets new user, mount,
// pid, ipc, uts and cgroup namespaces, no capabilities and no_new_privs: no
// document can turn those off.
type Confinement struct {
	Role string `json:"role"`
	// Door is the node that runs in this sandbox. The app has none.
	Door      *Door  `json:"door,omitzero"`
	Workspace string `json:"workspace,omitzero"`
	// Mounts make up the process's root. Each is a Landlock rule as well.
	Mounts  []Mount  `json:"mounts"`
	Home    *Home    `json:"home,omitzero"`
	Network Netns    `json:"network"`
	Seccomp []Filter `json:"seccomp"`
	Limits  Limits   `json:"limits,omitzero"`
	Env     []string `json:"env,omitzero"`
	// Watch lists patterns of paths whose changes are reported at exit.
	Watch []string `json:"watch,omitzero"`
	// DoorShell has SHELL name sharness-ai, as bin/bash in the session folder.
	DoorShell bool `json:"door_shell,omitzero"`
}

// Mount is one path in a sandbox.
type Mount struct {
	Kind   MountKind `json:"kind"`
	Path   string    `json:"path"`
	Access []Access  `json:"access,omitzero"`
	Text   string    `json:"text,omitzero"`
}

// MountKind says what is at a mount's path.
type MountKind string

// The kinds of mount.
const (
	MountBind     MountKind = "bind"      // the host's path
	MountScratch  MountKind = "scratch"   // a private, empty folder
	MountHome     MountKind = "home"      // the private home
	MountProc     MountKind = "proc"      // the sandbox's own processes
	MountDev      MountKind = "dev"       // harmless devices and private terminals
	MountText     MountKind = "text"      // a read-only file that holds Text
	MountUsers    MountKind = "users"     // a passwd file of root, nobody and the caller
	MountSession  MountKind = "session"   // the app's identity, its doors' sockets and sharness-ai
	MountGit      MountKind = "git"       // a git folder, in which what git would run is set aside
	MountHide     MountKind = "hide"      // masks what the pattern matches
	MountReadOnly MountKind = "read_only" // takes write away
	MountShield   MountKind = "shield"    // takes write away if the host can
	MountReview   MountKind = "review"    // sends the session's writes beneath the path to a view
)

// Access is a right on a mount.
type Access string

// The rights.
const (
	AccessRead    Access = "read"
	AccessWrite   Access = "write"
	AccessExec    Access = "exec"
	AccessLoad    Access = "load"    // map as code, as for a shared library
	AccessList    Access = "list"    // list folders without reading files
	AccessConnect Access = "connect" // reach a Unix socket that was made outside
	AccessDevice  Access = "device"  // open and control a device
	AccessReplace Access = "replace" // write by rename, which for a file takes its folder
)

// Netns is a process's view of the network.
type Netns struct {
	Kind NetnsKind `json:"kind"`
	// ConnectTCP is Landlock's port rule, for [NetnsPorts].
	ConnectTCP []int `json:"connect_tcp,omitzero"`
	// Addresses are added to the private loopback interface.
	Addresses []string   `json:"addresses,omitzero"`
	Listeners []Listener `json:"listeners,omitzero"`
	Publish   []int      `json:"publish,omitzero"`
}

// NetnsKind says whose network a process sees.
type NetnsKind string

// The kinds of network.
const (
	NetnsPrivate NetnsKind = "private" // loopback only
	NetnsPorts   NetnsKind = "ports"   // the host's, with TCP held to some ports
	NetnsHost    NetnsKind = "host"    // the host's; for the door that carries sites
)

// Listener is a socket made inside the sandbox and served by a door outside it.
type Listener struct {
	// Door is the role that serves it.
	Door string `json:"door"`
	Face Face   `json:"face"`
	// Network is "tcp", "udp" or "unix".
	Network string `json:"network"`
	// Address is "host:port", ":port" for every address, [AnyPort], or for "unix" a name
	// in the session folder.
	Address string `json:"address"`
	// Subject is set for a command's listener, and says whose rows decide.
	Subject string `json:"subject,omitzero"`
}

// AnyPort is the address of a [Listener] for the connections to the stub
// resolver's addresses that no other listener takes.
const AnyPort = "*"

// Face is what a door speaks on a listener.
type Face string

// The faces.
const (
	FaceDoor  Face = "door"  // HTTP and JSON under mutual TLS
	FaceDNS   Face = "dns"   // the stub resolver
	FaceSites Face = "sites" // connections to the addresses that the resolver gave out
	FaceProxy Face = "proxy" // CONNECT and HTTP proxy
	FaceAPI   Face = "api"   // the model APIs, in plain HTTP
)

// Where two of the faces listen inside a sandbox.
const (
	ProxyAddress = "127.0.0.1:1021"
	ModelAddress = "127.0.0.1:1022"
)

// Filter names a seccomp program. A process runs under all that it lists.
type Filter string

// The filters.
const (
	FilterBase      Filter = "base"       // the allowlist of system calls
	FilterNoMemfd   Filter = "no-memfd"   // no running of code from memory files
	FilterPortsOnly Filter = "ports-only" // closes the ways around Landlock's port rule
)

func (d *Mechanisms) identify() (int, string) { return 1, d.ID }

func (d *Mechanisms) check(c *Checker) {
	c.head(d.PBP, d.Level, 1)
	c.ID(d.ID)
	c.hash("/manifest", d.Manifest)
	c.Require(len(d.Processes) > 0, "/processes", "must start with the app")
	var doors []Door
	for i, p := range d.Processes {
		at := Index("/processes", i)
		if i == 0 {
			c.Require(p.Role == RoleApp && p.Door == nil, at, "must be the app")
		} else {
			c.Require(p.Door != nil && p.Door.Role() == p.Role, at, "needs a door of the same role")
		}
		if i > 0 && p.Door != nil {
			p.Door.check(c, at+"/door")
			doors = append(doors, *p.Door)
		}
		p.check(c, at)
		vocabulary := c.doors.Definition(VocabularyOf(p.Role))
		c.hostNetwork(at, p.Network, vocabulary.CarriesSites)
		c.Require(!vocabulary.HoldsSecrets || p.Network.Kind == NetnsPrivate, at+"/network/kind", "the "+vocabulary.Name+" has no network")
		for j, l := range p.Network.Listeners {
			edge := slices.ContainsFunc(d.Edges, func(e Edge) bool { return e.From == p.Role && e.To == l.Door })
			c.Require(edge, Index(at+"/network/listeners", j), "has no edge to its door")
		}
	}
	c.Doors("/processes", doors)
	c.edges(d.Edges, doors)
	if len(c.doors) > 0 {
		d.checkCommands(c)
	}
}

func (c *Checker) hostNetwork(at string, n Netns, allowed bool) {
	c.Require(n.Kind != NetnsHost || allowed || len(c.doors) == 0, at+"/network/kind", "only a "+c.doors.SitesDoor()+" target sees the host's network")
}

func (p *Confinement) check(c *Checker, at string) {
	if p.Workspace != "" {
		c.Add(at+"/workspace", CheckPath(p.Workspace))
	}
	for i, m := range p.Mounts {
		at := Index(at+"/mounts", i)
		OneOf(c, at+"/kind", m.Kind, MountBind, MountScratch, MountHome, MountProc, MountDev, MountText, MountUsers, MountSession, MountGit, MountHide, MountReadOnly, MountShield, MountReview)
		c.Add(at+"/path", CheckPath(m.Path))
		if m.Kind == MountHide {
			c.Add(at+"/path", CheckPatternCost(m.Path))
		}
		c.Require(m.Kind != MountHome || p.Home != nil && m.Path == "~", at, `a home is mounted at "~" and needs the process's home key`)
		for _, access := range m.Access {
			OneOf(c, at+"/access", access, AccessRead, AccessWrite, AccessExec, AccessLoad, AccessList, AccessConnect, AccessDevice, AccessReplace)
		}
	}
	p.Home.check(c, at+"/home")
	p.Network.check(c, at+"/network")
	c.Require(slices.Contains(p.Seccomp, FilterBase), at+"/seccomp", `must include "base"`)
	for _, f := range p.Seccomp {
		OneOf(c, at+"/seccomp", f, FilterBase, FilterNoMemfd, FilterPortsOnly)
	}
	p.Limits.check(c, at+"/limits")
	Each(c, at+"/env", p.Env, CheckEnv)
	Each(c, at+"/watch", p.Watch, checkPattern)
}

func (n *Netns) check(c *Checker, at string) {
	OneOf(c, at+"/kind", n.Kind, NetnsPrivate, NetnsPorts, NetnsHost)
	c.Require(n.Kind == NetnsPorts || n.ConnectTCP == nil, at+"/connect_tcp", `needs the kind "ports"`)
	c.Require(n.Kind == NetnsPrivate || n.Addresses == nil && n.Publish == nil, at, `addresses and publish need the kind "private"`)
	Each(c, at+"/connect_tcp", n.ConnectTCP, checkPort)
	Each(c, at+"/publish", n.Publish, checkPort)
	Each(c, at+"/addresses", n.Addresses, CheckAddress)
	for i, l := range n.Listeners {
		at := Index(at+"/listeners", i)
		OneOf(c, at+"/face", l.Face, FaceDoor, FaceDNS, FaceSites, FaceProxy, FaceAPI)
		OneOf(c, at+"/network", l.Network, "tcp", "udp", "unix")
		if l.Network == "unix" {
			c.Name(at+"/address", l.Address)
		} else {
			c.Require(n.Kind == NetnsPrivate, at, "would be open to the host's network")
		}
	}
}
