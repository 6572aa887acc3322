package bashrules

import (
	"cmp"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// commands is every commands key of a document, together.
type commands struct {
	Commands
	// at is where the first one was written.
	at              string
	seconds, output int64
	// env is what the document has before the app's own are added.
	env []string
}

func gather(b *vocabulary.Builder) *commands {
	w := new(commands)
	for _, source := range b.Sources {
		w.add(source.At+"/commands", CommandsKey.Get(source.Keys))
	}
	return w
}

// Compile adds the app's own variables at once, before another door takes any
// away, and the commands last, since they get what all the doors have left.
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	w, app := gather(b), &b.Manifest.App
	if w.at == "" {
		return nil
	}
	w.env, app.Env = slices.Clone(app.Env), append(app.Env, w.App.Env...)
	b.AppSites = vocabulary.AppSites{At: w.at + "/app/sites", Written: w.App.Sites}
	b.Last(func() error { return w.addTo(b) })
	return nil
}

// Bound implements [vocabulary.Vocabulary].
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	for _, source := range b.Sources {
		switch w := cmp.Or(CommandsKey.Get(source.Keys), new(Commands)); {
		case w.Exclusive || w.App.Exec != nil || w.App.Sites != nil || w.App.Env != nil:
			return policy.Errorf(source.At+"/commands", `has no "exclusive" or "app" in a layer, which bounds the app and its commands alike`)
		case w.Profiles != nil:
			b.Layer.AddBounds(Name)
		}
	}
	w := gather(b)
	b.Layer.AddRows(Name, w.rows()...)
	if w.output > 0 {
		b.Layer.AddRows(Name, policy.Row{Resource: "/", Op: OpRun, Where: &policy.Where{MaxBytes: &w.output}})
	}
	b.Layer.CommandSeconds = w.seconds
	return nil
}

func (w *commands) add(at string, keys *Commands) {
	if keys == nil {
		return
	}
	w.at, w.Exclusive = cmp.Or(w.at, at), w.Exclusive || keys.Exclusive
	for to, more := range map[*[]string][]string{
		&w.Profiles: keys.Profiles, &w.Programs: keys.Programs, &w.Never: keys.Never, &w.Ask: keys.Ask,
		&w.App.Exec: keys.App.Exec, &w.App.Sites: keys.App.Sites, &w.App.Env: keys.App.Env,
	} {
		*to = policy.Distinct(append(*to, more...))
	}
	vocabulary.Lower(&w.seconds, keys.MaxSeconds)
	vocabulary.Lower(&w.output, keys.MaxOutputBytes)
}

// addTo adds the door, and a sandbox for each of its profiles.
func (w *commands) addTo(b *vocabulary.Builder) error {
	m := b.Manifest
	switch {
	case len(w.Profiles) == 0:
		return policy.Errorf(w.at+"/profiles", "must offer one of analyse, build and admin")
	case !w.Exclusive && len(w.App.Exec)+len(w.App.Sites) > 0:
		return policy.Errorf(w.at+"/app", `has exec and sites only with "exclusive": true`)
	case w.Exclusive && b.PublishedAt() != "":
		return policy.Errorf(b.PublishedAt(), "cannot be held when only commands run programs, since each has a network of its own")
	}
	door, err := b.Target("sharness.bash")
	if err != nil {
		return err
	}
	sitesOf := w.shareSites(b)
	for _, name := range w.Profiles {
		p := policy.CommandProfile{Profile: name, Sandbox: w.sandbox(m.App, name)}
		if name != ProfileAnalyse {
			p.SitesOf = sitesOf
		}
		m.Commands = append(m.Commands, p)
	}
	door.Rows = w.rows()
	b.AddDoor(door)
	if w.Exclusive {
		w.strip(&m.App)
	}
	return nil
}

func (w *commands) rows() (rows []policy.Row) {
	for _, name := range w.Profiles {
		row := policy.Row{Resource: "/" + name, Op: OpRun}
		if name == ProfileAdmin || w.output > 0 {
			row.Where = &policy.Where{Approval: name == ProfileAdmin}
		}
		if w.output > 0 {
			row.Where.MaxBytes = &w.output
		}
		rows = append(rows, row)
	}
	for _, program := range w.Programs {
		rows = append(rows, policy.Row{Resource: program, Op: policy.OpExec})
	}
	for _, words := range w.Never {
		rows = append(rows, policy.Row{Resource: words, Op: OpArgs, Where: &policy.Where{Never: true}})
	}
	for _, words := range w.Ask {
		rows = append(rows, policy.Row{Resource: words, Op: OpArgs, Where: &policy.Where{Approval: true}})
	}
	return rows
}
