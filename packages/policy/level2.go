package policy

import (
	"slices"
	"strings"
)

// Manifest is a level-2 document: every process, and who may talk to whom.
type Manifest struct {
	PBP   int    `json:"pbp"`
	Level int    `json:"level"`
	ID    string `json:"id"`
	App   App    `json:"app"`
	Doors []Door `json:"doors,omitzero"`
	Edges []Edge `json:"edges,omitzero"`
	// Commands are the profiles that a command can be started under.
	Commands []CommandProfile `json:"commands,omitzero"`
	// With has fragments of level 2, which are merged before anything else reads
	// the manifest, and of level 1, which pass down.
	With []Fragment `json:"with,omitzero"`
	// Layers have narrowed the manifest. Places has the real paths that they were
	// compared by, if comparing names would have given another result.
	Layers []Layer           `json:"layers,omitzero"`
	Places map[string]string `json:"places,omitzero"`
	// Catalogue has the only targets that the manifest may use, if it is not the built-in one.
	Catalogue []Target `json:"catalogue,omitzero"`
	Compilers []Pin    `json:"compilers,omitzero"`
}

// App is what the app may do without a door.
type App struct {
	Workspace    string   `json:"workspace,omitzero"`
	Rows         []Row    `json:"rows"`
	ExecReadable bool     `json:"exec_readable,omitzero"`
	Env          []string `json:"env,omitzero"`
	Home         *Home    `json:"home,omitzero"`
	Limits       Limits   `json:"limits,omitzero"`
	// DoorShell makes the door that runs commands the app's shell.
	DoorShell bool `json:"door_shell,omitzero"`
}

// Limits caps a process and its descendants. Zero means no cap.
type Limits struct {
	MemoryMB int64 `json:"memory_mb,omitzero"`
	Pids     int64 `json:"pids,omitzero"`
	Seconds  int64 `json:"seconds,omitzero"`
}

// Mode says whether a node reaches the real thing.
type Mode string

// The modes.
const (
	Live Mode = "live"
	Twin Mode = "twin"
)

// Door is a door with its target, run as one process.
type Door struct {
	// Name is the target's, such as "sharness.fs.disk".
	Name string `json:"name"`
	// Exec is the name of an installed node, or a program's path. A remote door has none.
	Exec    string   `json:"exec,omitzero"`
	Args    []string `json:"args,omitzero"`
	Accepts Hash     `json:"accepts"`
	Emits   Hash     `json:"emits"`
	Mode    Mode     `json:"mode"`
	Rows    []Row    `json:"rows"`
	// Root is the folder that the door's resources are rooted at.
	Root string `json:"root,omitzero"`
	// Needs are the paths that the node's own process may read, write or exec.
	Needs []Row `json:"needs,omitzero"`
	Remote
}

const nodePrefix = "sharness."

// RoleOf returns a node's role in a session: "fs/disk" for "sharness.fs.disk".
func RoleOf(node string) string {
	return strings.ReplaceAll(strings.TrimPrefix(node, nodePrefix), ".", "/")
}

// Role returns the door's role in a session.
func (d Door) Role() string { return RoleOf(d.Name) }

// Vocabulary returns "fs" for "sharness.fs.disk".
func (d Door) Vocabulary() string { return VocabularyOf(d.Role()) }

// VocabularyOf returns "fs" for the role "fs/disk".
func VocabularyOf(role string) string {
	vocabulary, _, _ := strings.Cut(role, "/")
	return vocabulary
}

// DoorIn returns the door of a vocabulary, or nil.
func DoorIn(doors []Door, vocabulary string) *Door {
	if i := slices.IndexFunc(doors, func(d Door) bool { return d.Vocabulary() == vocabulary }); i >= 0 {
		return &doors[i]
	}
	return nil
}

// EdgeFrom returns the edge that lets a role call the door.
func (d Door) EdgeFrom(role string) Edge { return Edge{From: role, To: d.Role(), Accepts: d.Accepts} }

// Edge lets the role From call the role To.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Accepts is the hash of the contract that From emits and To must accept.
	Accepts Hash `json:"accepts"`
}

func (d *Manifest) identify() (int, string) { return 2, d.ID }

func (d *Manifest) check(c *Checker) {
	c.head(d.PBP, d.Level, 2)
	c.ID(d.ID)
	if d.App.Workspace != "" {
		c.Add("/app/workspace", CheckPath(d.App.Workspace))
	}
	c.appRows("/app/rows", d.App.Rows)
	Each(c, "/app/env", d.App.Env, CheckEnv)
	d.App.Home.check(c, "/app/home")
	d.App.Limits.check(c, "/app/limits")
	c.Doors("/doors", d.Doors)
	c.fragments("/with", d.With, 2)
	merged := d.Merged()
	c.Doors("/with", merged.Doors)
	c.edges(merged.Edges, merged.Doors)
	if len(c.doors) > 0 {
		merged.checkCommands(c)
	}
	d.checkLayers(c)
}

func (l Limits) check(c *Checker, at string) {
	c.Require(l.MemoryMB >= 0 && l.Pids >= 0 && l.Seconds >= 0, at, "must not be negative")
}

func (c *Checker) appRows(at string, rows []Row) {
	for i, r := range rows {
		at := Index(at, i)
		c.Require(r.Subject == "" && r.Where == nil, at, "the kernel holds no subject or where; those belong in a door's rows")
		switch r.Op {
		case OpConnect, OpPublish:
			_, err := r.Port()
			c.Add(at+"/resource", err)
		case OpHide, OpWatch:
			c.Add(at+"/resource", checkPattern(r.Resource))
		default:
			OneOf(c, at+"/op", r.Op, OpRead, OpWrite, OpExec, OpGit, OpHide, OpReadOnly, OpShield, OpWatch, OpReview, OpSocket, OpDevice, OpConnect, OpPublish)
			c.Add(at+"/resource", CheckPath(r.Resource))
		}
	}
}

// maxDoors bounds the processes and certificates of one session.
const maxDoors = 32

// Doors checks the doors of one session.
func (c *Checker) Doors(at string, doors []Door) {
	c.Require(len(doors) <= maxDoors, at, "has more than 32 doors")
	seen := map[string]bool{RoleApp: true, RoleLauncher: true}
	for i, d := range doors {
		at := Index(at, i)
		d.check(c, at)
		c.Require(!seen[d.Vocabulary()], at+"/name", "a session has one "+d.Vocabulary())
		seen[d.Vocabulary()] = true
	}
}

func (d *Door) check(c *Checker, at string) {
	wellFormed := IsName(d.Name) && strings.HasPrefix(d.Name, nodePrefix) && !strings.Contains(d.Name+".", "..")
	c.Require(wellFormed, at+"/name", `must be a node's name, such as "sharness.fs.disk"`) // an example, not the door
	d.checkPlace(c, at)
	c.hash(at+"/accepts", d.Accepts)
	c.hash(at+"/emits", d.Emits)
	OneOf(c, at+"/mode", d.Mode, Live, Twin)
	c.Rows(at+"/rows", d.Rows)
	if d.Root != "" {
		c.Add(at+"/root", CheckPath(d.Root))
	}
	c.appRows(at+"/needs", d.Needs)
	if check := c.doors.Definition(d.Vocabulary()).CheckDoor; check != nil {
		check(c, at, d)
	}
	c.doorConditions(at, d)
	for i, need := range d.Needs {
		OneOf(c, Index(at+"/needs", i)+"/op", need.Op, OpRead, OpWrite, OpExec)
	}
}

func (c *Checker) hash(at string, h Hash) {
	c.Require(h.Valid(), at, `must be "sha256:" and 64 lower-case hex digits`)
}

// edges applies the mirror rule.
func (c *Checker) edges(edges []Edge, doors []Door) {
	secrets := c.doors.SecretsDoor()
	accepts := make(map[string]Hash, len(doors))
	for _, d := range doors {
		accepts[d.Role()] = d.Accepts
	}
	for i, e := range edges {
		at := Index("/edges", i)
		c.Require(e.From == RoleApp || accepts[e.From] != "", at+"/from", "names neither the app nor a door of this document")
		c.Require(accepts[e.To] != "", at+"/to", "names no door of this document")
		c.Require(e.To != secrets || !c.doors.RunsAgentCode(e.From), at+"/from", "the "+secrets+" never answers the app or "+c.doors.CommandsDoor())
		c.Require(e.From != secrets && e.From != e.To, at+"/from", "the "+secrets+" calls no door, and no door calls itself")
		c.Require(!isRemote(doors, e.From) || isRemote(doors, e.To), at+"/to", "needs a url too: a door on another machine cannot call back")
		c.Require(e.Accepts == accepts[e.To], at+"/accepts", "is not what the door at the other end accepts")
	}
}
