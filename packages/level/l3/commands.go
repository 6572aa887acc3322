package l3

import (
	"cmp"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// commands is every commands key of a document, together.
type commands struct {
	policy.Commands
	// at is where the first one was written.
	at              string
	seconds, output int64
	// env and sites are what the document has before the app's own are added.
	env             []string
	sites, appSites []policy.Row
}

func (w *commands) add(at string, keys *policy.Commands) {
	if keys == nil {
		return
	}
	w.at, w.Exclusive = cmp.Or(w.at, at), w.Exclusive || keys.Exclusive
	for to, more := range map[*[]string][]string{
		&w.Profiles: keys.Profiles, &w.Programs: keys.Programs, &w.Never: keys.Never, &w.Ask: keys.Ask,
		&w.App.Exec: keys.App.Exec, &w.App.Sites: keys.App.Sites, &w.App.Env: keys.App.Env,
	} {
		*to = distinct(append(*to, more...))
	}
	lower(&w.seconds, keys.MaxSeconds)
	lower(&w.output, keys.MaxOutputBytes)
}

// addAppEnv comes before the llm door, which takes the model's keys away.
func (c *compiler) addAppEnv() {
	if w, app := &c.commands, &c.manifest.App; w.at != "" {
		w.env, app.Env = slices.Clone(app.Env), append(app.Env, w.App.Env...)
	}
}

// addAppSites comes after the secrets, which are bound to the commands' sites.
func (c *compiler) addAppSites() error {
	w, n := &c.commands, &c.network
	var own siteRows
	for _, text := range w.App.Sites {
		if err := own.add(c.stock, text, policy.Requests{}); err != nil {
			return policy.Errorf(w.at+"/app/sites", "%v", err)
		}
		n.door = true
	}
	own.openRegistries()
	w.sites, w.appSites = n.sites.rows, own.rows
	n.sites.rows = append(n.sites.rows, own.rows...)
	return nil
}

// addCommands adds the bash door, and a sandbox for each of its profiles.
func (c *compiler) addCommands() error {
	w, m := &c.commands, &c.manifest
	switch {
	case w.at == "":
		return nil
	case len(w.Profiles) == 0:
		return policy.Errorf(w.at+"/profiles", "must offer one of analyse, build and admin")
	case !w.Exclusive && len(w.App.Exec)+len(w.App.Sites) > 0:
		return policy.Errorf(w.at+"/app", `has exec and sites only with "exclusive": true`)
	case w.Exclusive && len(c.network.publish) > 0:
		return policy.Errorf(c.network.publishAt, "cannot be held when only commands run programs, since each has a network of its own")
	}
	door, err := c.door("sharness.bash")
	if err != nil {
		return err
	}
	sitesOf := c.shareSites()
	for _, name := range w.Profiles {
		p := policy.CommandProfile{Profile: name, Sandbox: w.sandbox(m.App, name)}
		if name != policy.ProfileAnalyse {
			p.SitesOf = sitesOf
		}
		m.Commands = append(m.Commands, p)
	}
	door.Rows = w.rows()
	if c.addDoor(door); w.Exclusive {
		w.strip(&m.App)
	}
	return nil
}

func (w *commands) rows() (rows []policy.Row) {
	for _, name := range w.Profiles {
		row := policy.Row{Resource: "/" + name, Op: policy.OpRun}
		if name == policy.ProfileAdmin || w.output > 0 {
			row.Where = &policy.Where{Approval: name == policy.ProfileAdmin}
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
		rows = append(rows, policy.Row{Resource: words, Op: policy.OpArgs, Where: &policy.Where{Never: true}})
	}
	for _, words := range w.Ask {
		rows = append(rows, policy.Row{Resource: words, Op: policy.OpArgs, Where: &policy.Where{Approval: true}})
	}
	return rows
}
