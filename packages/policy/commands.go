package policy

import (
	"slices"
	"strings"
)

// CommandProfile is what the commands of one profile may do, at level 2.
type CommandProfile struct {
	Profile string `json:"profile"`
	// SitesOf is the subject whose sites the commands use. Without one they reach none.
	SitesOf string `json:"sites_of,omitzero"`
	Sandbox App    `json:"sandbox"`
}

func (d *Manifest) checkCommands(c *Checker) {
	var profiles []string
	runner := c.doors.CommandsDoor()
	for i, p := range d.Commands {
		at := Index("/commands", i)
		c.Name(at+"/profile", p.Profile)
		c.Require(slices.ContainsFunc(d.Doors, func(door Door) bool { return door.Role() == runner }), at, "needs the door "+nodePrefix+runner)
		c.Require(!slices.Contains(profiles, p.Profile), at+"/profile", "is there twice")
		profiles = append(profiles, p.Profile)
		OneOf(c, at+"/sites_of", p.SitesOf, "", RoleApp, runner)
		if p.Sandbox.Workspace != "" {
			c.Add(at+"/sandbox/workspace", CheckPath(p.Sandbox.Workspace))
		}
		c.appRows(at+"/sandbox/rows", p.Sandbox.Rows)
		Each(c, at+"/sandbox/env", p.Sandbox.Env, CheckEnv)
		p.Sandbox.Home.check(c, at+"/sandbox/home")
		p.Sandbox.Limits.check(c, at+"/sandbox/limits")
	}
}

func (d *Mechanisms) checkCommands(c *Checker) {
	var roles []string
	runner, carrier := c.doors.CommandsDoor(), c.doors.SitesDoor()
	for i, p := range d.Commands {
		at := Index("/commands", i)
		profile, ok := strings.CutPrefix(p.Role, runner+"/")
		c.Require(ok && IsName(profile) && p.Door == nil && !slices.Contains(roles, p.Role), at, `needs a role of its own, such as "`+runner+`/build", and no door`)
		roles = append(roles, p.Role)
		p.check(c, at)
		c.hostNetwork(at, p.Network, false)
		c.Require(p.Network.Publish == nil, at+"/network/publish", "a command publishes no port")
		for j, l := range p.Network.Listeners {
			at := Index(at+"/network/listeners", j)
			OneOf(c, at+"/subject", l.Subject, RoleApp, runner)
			c.Require(VocabularyOf(l.Door) == carrier && l.Face != FaceDoor, at, "a command reaches only the "+carrier+" door's plain faces")
			c.Require(slices.ContainsFunc(d.Edges, func(e Edge) bool { return e.From == l.Subject && e.To == l.Door }), at, "has no edge to its door")
		}
	}
}
