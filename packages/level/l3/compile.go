// Package l3 compiles files, sites and limits (level 3, or v0) to a manifest of
// rows, doors and edges (level 2). It learns of targets from a generated
// catalogue, and imports no door. It is pure.
package l3

import (
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// baseEnv is what any program needs to find its tools and to speak the person's
// language on their terminal. None of it is a secret.
var baseEnv = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_*", "TZ",
	"TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "FORCE_COLOR",
}

// compiler gathers a document's own grants and its fragments'.
type compiler struct {
	stock    policy.Stock
	manifest policy.Manifest
	network  network
	guards   []policy.Guard
	secrets  []wanted
	model    model
	database database
	commands commands
	bucket   bucket
	// target is the fs door's, and targetAt where it was named.
	target, targetAt string
}

// Compile turns nouns into rows, and narrows those by the document's layers,
// comparing paths by name.
func Compile(nouns *policy.Nouns) (*policy.Manifest, error) {
	m, err := Expand(nouns, nil)
	if err != nil {
		return nil, err
	}
	return narrow.Apply(m, nil, nil)
}

// Expand turns nouns into rows, with the targets of a catalogue, or if that is nil
// the built-in ones. A fragment adds to the document; where both have a cap, the
// lower one holds. The document's layers are recorded, for [narrow.Apply] to apply.
func Expand(nouns *policy.Nouns, catalogue []policy.Target) (*policy.Manifest, error) {
	return ExpandWith(nil, nouns, catalogue)
}

// ExpandWith is [Expand] with the built-in data of another release.
func ExpandWith(stock policy.Stock, nouns *policy.Nouns, catalogue []policy.Target) (*policy.Manifest, error) {
	if err := nouns.CheckLabel(); err != nil && stock == nil {
		return nil, err
	}
	layers, err := carriedLayers(stock, nouns)
	if err != nil {
		return nil, err
	}
	c := compiler{stock: stock, manifest: policy.Manifest{
		PBP: policy.Version, Level: 2, ID: nouns.ID, Layers: layers, Catalogue: catalogue,
		App: policy.App{Workspace: nouns.Workspace, Rows: []policy.Row{}, Env: slices.Clone(baseEnv)},
	}}
	if err := c.add("", nouns.Grants); err != nil {
		return nil, err
	}
	for i, f := range nouns.With {
		if err := c.add("/with/"+strconv.Itoa(i), f.Grants); err != nil {
			return nil, err
		}
	}
	c.addAppEnv()
	if err := c.addModel(); err != nil {
		return nil, err
	}
	if err := c.addDatabase(); err != nil {
		return nil, err
	}
	if err := c.bindSecrets(); err != nil {
		return nil, err
	}
	if err := c.addAppSites(); err != nil {
		return nil, err
	}
	if err := c.addNetwork(); err != nil {
		return nil, err
	}
	if err := c.addGuards(); err != nil {
		return nil, err
	}
	m := &c.manifest
	for _, f := range nouns.With {
		m.App.Rows = append(m.App.Rows, f.Rows...)
		if c.addDoors(f); f.Level == 1 {
			m.With = append(m.With, f)
		}
	}
	if err := c.addKMS(); err != nil {
		return nil, err
	}
	m.App.Rows, m.App.Env = distinct(m.App.Rows), distinct(m.App.Env)
	if err := c.addCommands(); err != nil {
		return nil, err
	}
	return m, nil
}

func (c *compiler) add(at string, g policy.Grants) error {
	c.wantSecrets(at, g.Secrets)
	app, f := &c.manifest.App, g.Files
	for _, list := range []struct {
		op    policy.Op
		paths []string
	}{
		{policy.OpRead, f.Read}, {policy.OpWrite, f.Write}, {policy.OpExec, f.Exec},
		{policy.OpSocket, f.Sockets}, {policy.OpDevice, f.Devices}, {policy.OpGit, f.Git},
		{policy.OpHide, f.Hide}, {policy.OpReadOnly, f.ReadOnly}, {policy.OpShield, f.Shield}, {policy.OpWatch, f.Watch},
		{policy.OpReview, f.Review},
	} {
		for _, path := range list.paths {
			app.Rows = append(app.Rows, policy.Row{Resource: path, Op: list.op})
		}
	}
	app.ExecReadable = app.ExecReadable || f.ExecReadable
	app.Env = append(app.Env, g.Env...)
	lower(&app.Limits.MemoryMB, g.Process.MaxMemoryMB)
	lower(&app.Limits.Pids, g.Process.MaxPids)
	lower(&app.Limits.Seconds, g.Process.MaxSeconds)
	c.addHome(g.Home)
	c.commands.add(at+"/commands", g.Commands)
	c.guards = append(c.guards, f.Guard...)
	if f.Target != "" {
		c.target, c.targetAt = f.Target, at+"/files/target"
	}
	if err := c.bucket.add(at+"/files/bucket", f.Bucket); err != nil {
		return err
	}
	c.network.door = c.network.door || f.Bucket != nil // for the twin too, so that the app sees no difference
	if err := c.database.add(at+"/database", g.Database); err != nil {
		return err
	}
	if err := c.model.add(at+"/model", g.Model); err != nil {
		return err
	}
	return c.network.add(c.stock, at+"/network", g.Network)
}

func (c *compiler) addHome(home *policy.Home) {
	if home == nil {
		return
	}
	app := &c.manifest.App
	if app.Home == nil {
		app.Home = &policy.Home{}
	}
	if home.Name != "" {
		app.Home.Name = home.Name
	}
	app.Home.Files = append(app.Home.Files, home.Files...)
}

// addDoor adds a target of the catalogue, with the app's edge to it.
func (c *compiler) addDoor(door policy.Door) {
	c.manifest.Doors = append(c.manifest.Doors, door)
	c.manifest.Edges = append(c.manifest.Edges, policy.Edge{From: policy.RoleApp, To: door.Role(), Accepts: door.Accepts})
}

func lower(limit *int64, to *int64) {
	if to != nil && *to > 0 && (*limit == 0 || *to < *limit) {
		*limit = *to
	}
}

// distinct drops repeats, and keeps the order.
func distinct[T comparable](list []T) []T {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
