package policy

import (
	"errors"
	"slices"
	"strings"
)

// RoleBash is the bash door's role. A command's is beneath it, as in "bash/build".
const RoleBash = "bash"

// The profiles that a command can run under.
const (
	ProfileAnalyse = "analyse" // reads; writes only a scratch space, and has no network
	ProfileBuild   = "build"   // has the policy's files and sites
	ProfileAdmin   = "admin"   // the same, once the person has approved the command
)

// Operations of the bash door's rows, beside [OpExec] for a program's path.
const (
	OpRun  Op = "run"  // offers the profile that the resource names, as in "/build"
	OpArgs Op = "args" // is about commands with the resource's words, as in "git push"
)

// Commands is the level-3 word for the bash door.
type Commands struct {
	// Profiles are those that the door offers.
	Profiles []string `json:"profiles,omitzero"`
	// Programs, if set, are all that a command and its descendants may run.
	Programs []string `json:"programs,omitzero"`
	// Never and Ask list commands, by a program's name and some of its arguments,
	// that are refused or wait for the person.
	Never []string `json:"never,omitzero"`
	Ask   []string `json:"ask,omitzero"`
	// MaxSeconds and MaxOutputBytes limit each command.
	MaxSeconds     *int64 `json:"max_seconds,omitzero"`
	MaxOutputBytes *int64 `json:"max_output_bytes,omitzero"`
	// Exclusive makes the document's grants the commands' alone. The app keeps
	// reading, and its shell is the door.
	Exclusive bool `json:"exclusive,omitzero"`
	// App is what the app has and the commands do not.
	App AppOnly `json:"app,omitzero"`
}

// AppOnly are grants for the app alone.
type AppOnly struct {
	Exec  []string `json:"exec,omitzero"`
	Sites []string `json:"sites,omitzero"`
	Env   []string `json:"env,omitzero"`
}

// CommandProfile is what the commands of one profile may do, at level 2.
type CommandProfile struct {
	Profile string `json:"profile"`
	// SitesOf is the subject whose rows in the net door the commands use. Without
	// one they cannot reach that door.
	SitesOf string `json:"sites_of,omitzero"`
	Sandbox App    `json:"sandbox"`
}

// Role returns the role of the profile's commands.
func (p CommandProfile) Role() string { return RoleBash + "/" + p.Profile }

func (w *Commands) check(c *checker, at string) {
	if w == nil {
		return
	}
	for i, profile := range w.Profiles {
		oneOf(c, index(at+"/profiles", i), profile, ProfileAnalyse, ProfileBuild, ProfileAdmin)
	}
	c.require(w.Programs == nil || len(w.Programs) > 0, at+"/programs", "must name a program")
	each(c, at+"/programs", w.Programs, checkPath)
	each(c, at+"/never", w.Never, CheckCommandWords)
	each(c, at+"/ask", w.Ask, CheckCommandWords)
	c.limit(at+"/max_seconds", w.MaxSeconds)
	c.limit(at+"/max_output_bytes", w.MaxOutputBytes)
	each(c, at+"/app/exec", w.App.Exec, checkPath)
	each(c, at+"/app/sites", w.App.Sites, checkSite)
	each(c, at+"/app/env", w.App.Env, checkEnv)
}

// CheckCommandWords refuses what cannot be the resource of an [OpArgs] row.
func CheckCommandWords(text string) error {
	words := strings.Fields(text)
	if len(words) == 0 || hasControl(text) || strings.Contains(words[0], "/") || strings.ContainsAny(text, "\"'`\\;&|()<>") {
		return errors.New(`must be a program's name and then plain words, as in "git push"`)
	}
	return nil
}

func (d *Manifest) checkCommands(c *checker) {
	var roles []string
	for i, p := range d.Commands {
		at := index("/commands", i)
		c.name(at+"/profile", p.Profile)
		c.require(slices.ContainsFunc(d.Doors, func(door Door) bool { return door.Role() == RoleBash }), at, "needs the door sharness.bash")
		c.require(!slices.Contains(roles, p.Role()), at+"/profile", "is there twice")
		roles = append(roles, p.Role())
		oneOf(c, at+"/sites_of", p.SitesOf, "", RoleApp, RoleBash)
		if p.Sandbox.Workspace != "" {
			c.add(at+"/sandbox/workspace", checkPath(p.Sandbox.Workspace))
		}
		c.appRows(at+"/sandbox/rows", p.Sandbox.Rows)
		each(c, at+"/sandbox/env", p.Sandbox.Env, checkEnv)
		p.Sandbox.Home.check(c, at+"/sandbox/home")
		p.Sandbox.Limits.check(c, at+"/sandbox/limits")
	}
}

func (d *Mechanisms) checkCommands(c *checker) {
	var roles []string
	for i, p := range d.Commands {
		at := index("/commands", i)
		profile, ok := strings.CutPrefix(p.Role, RoleBash+"/")
		c.require(ok && isName(profile) && p.Door == nil && !slices.Contains(roles, p.Role), at, `needs a role of its own, such as "bash/build", and no door`)
		roles = append(roles, p.Role)
		p.check(c, at)
		c.require(p.Network.Kind != NetnsHost, at+"/network/kind", "only a net target sees the host's network")
		c.require(p.Network.Publish == nil, at+"/network/publish", "a command publishes no port")
		for j, l := range p.Network.Listeners {
			at := index(at+"/network/listeners", j)
			oneOf(c, at+"/subject", l.Subject, RoleApp, RoleBash)
			c.require(Within(l.Door, "net") && l.Face != FaceDoor, at, "a command reaches only the net door's plain faces")
			c.require(slices.ContainsFunc(d.Edges, func(e Edge) bool { return e.From == l.Subject && e.To == l.Door }), at, "has no edge to its door")
		}
	}
}
