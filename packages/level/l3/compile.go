// Package l3 compiles files, sites and limits (level 3, or v0) to a manifest of
// rows, doors and edges (level 2). It makes the rows that the kernel holds, and
// leaves the rest to the vocabularies that it is given. It is pure.
package l3

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// baseEnv is what any program needs to find its tools and to speak the person's
// language on their terminal. None of it is a secret.
var baseEnv = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "LC_*", "TZ",
	"TERM", "COLORTERM", "TERM_PROGRAM", "NO_COLOR", "FORCE_COLOR",
}

// Compile turns nouns into rows, and narrows those by the document's layers,
// comparing paths by name.
func Compile(doors policy.Vocabularies, nouns *policy.Nouns) (*policy.Manifest, error) {
	m, err := Expand(doors, nil, nouns, nil)
	if err != nil {
		return nil, err
	}
	return narrow.Apply(doors, m, nil, nil)
}

// Expand turns nouns into rows, with the built-in data of a release and the targets of a
// catalogue; nil means this release's. A fragment adds to the document; where both have a
// cap, the lower one holds. The document's layers are recorded, for [narrow.Apply] to apply.
func Expand(doors policy.Vocabularies, release policy.Builtins, nouns *policy.Nouns, catalogue []policy.Target) (*policy.Manifest, error) {
	if err := CheckLabel(nouns); err != nil && release == nil {
		return nil, err
	}
	layers, err := carriedLayers(doors, release, nouns)
	if err != nil {
		return nil, err
	}
	m := &policy.Manifest{
		PBP: policy.Version, Level: 2, ID: nouns.ID, Layers: layers, Catalogue: catalogue,
		App: policy.App{Workspace: nouns.Workspace, Rows: []policy.Row{}, Env: slices.Clone(baseEnv)},
	}
	b := &vocabulary.Builder{Doors: doors, Release: release, Manifest: m}
	for at, f := range nouns.Parts() {
		add(b, at, f.Grants)
	}
	err = b.Run(vocabulary.Vocabulary.Compile, func() {
		for _, f := range nouns.With {
			addFragment(m, f)
		}
		m.App.Rows, m.App.Env = policy.Distinct(m.App.Rows), policy.Distinct(m.App.Env)
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// add makes grants a source, and adds what they give the app without a door.
func add(b *vocabulary.Builder, at string, g policy.Grants) {
	b.Sources = append(b.Sources, vocabulary.Source{At: at, Grants: g})
	for i, entry := range g.Secrets {
		name, site, _ := strings.Cut(entry, "@")
		b.Secrets = append(b.Secrets, vocabulary.Secret{Name: name, Site: site, At: policy.Index(at+"/secrets", i)})
	}
	app, f := &b.Manifest.App, g.Files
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
	vocabulary.Lower(&app.Limits.MemoryMB, g.Process.MaxMemoryMB)
	vocabulary.Lower(&app.Limits.Pids, g.Process.MaxPids)
	vocabulary.Lower(&app.Limits.Seconds, g.Process.MaxSeconds)
	addHome(app, g.Home)
}

func addHome(app *policy.App, home *policy.Home) {
	if home == nil {
		return
	}
	if app.Home == nil {
		app.Home = &policy.Home{}
	}
	if home.Name != "" {
		app.Home.Name = home.Name
	}
	app.Home.Files = append(app.Home.Files, home.Files...)
}

// addFragment adds what a fragment has of levels 2 and 1. A door with a url takes the place of
// the door of that name which the nouns have made, and its rows, unless that has files of this host.
func addFragment(m *policy.Manifest, f policy.Fragment) {
	m.App.Rows, m.Edges = append(m.App.Rows, f.Rows...), append(m.Edges, f.Edges...)
	if f.Level == 1 {
		m.With = append(m.With, f)
	}
	for _, door := range f.Doors {
		i := slices.IndexFunc(m.Doors, func(d policy.Door) bool {
			return d.Name == door.Name && !d.IsRemote() && d.Root == "" && d.Needs == nil
		})
		if i < 0 || !door.IsRemote() {
			m.Doors = append(m.Doors, door)
			continue
		}
		door.Rows = policy.Distinct(append(append([]policy.Row{}, m.Doors[i].Rows...), door.Rows...))
		m.Doors[i], m.Edges = door, policy.Distinct(m.Edges)
	}
}

// Builtins returns the data that this release's level 3 has built in, which is the doors'.
func Builtins(doors policy.Vocabularies) (policy.Builtins, error) { return vocabulary.Data(doors) }
