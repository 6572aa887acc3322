package chain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/level/l2"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// effects finds what level 1 says because of a row.
type effects struct {
	doors    policy.Vocabularies
	manifest *policy.Manifest
	// actual has the chain's level-1 terms, by process and identity.
	actual map[string]Term
	// always has what is said of an app without rows.
	always map[string]bool
}

func newEffects(c Chain, terms []Term) effects {
	e := effects{doors: c.Doors(), manifest: Body[*policy.Manifest](c), actual: map[string]Term{}, always: map[string]bool{}}
	if m := Body[*policy.Mechanisms](c); e.manifest == nil {
		e.manifest = manifestOf(m)
		e.manifest.Edges = m.Edges
	}
	for _, t := range terms {
		e.actual[t.Of+" "+identity(t)] = t
	}
	for _, t := range e.mechanismsOf(policy.Manifest{App: policy.App{ExecReadable: e.manifest.App.ExecReadable}}) {
		e.always[t.Of+t.meaning()] = true
	}
	return e
}

// identity leaves out a mount's rights, which several rows add up to.
func identity(t Term) string {
	_, key, _ := strings.Cut(t.Key, ".")
	if mount, ok := mountOf(t); ok {
		return string(mount.Kind) + " " + mount.Path
	}
	return key + "=" + string(t.Value)
}

func mountOf(t Term) (mount policy.Mount, ok bool) {
	return mount, strings.HasSuffix(t.Key, ".mounts") && parse(t.Value, &mount)
}

// of compiles a manifest that has only the row.
func (e effects) of(row Row) (terms []Term) {
	m := policy.Manifest{App: policy.App{ExecReadable: e.manifest.App.ExecReadable}}
	app, role := policy.RoleApp, policy.RoleOf(row.Door)
	switch i := slices.IndexFunc(e.manifest.Doors, func(d policy.Door) bool { return d.Name == row.Door }); {
	case i >= 0:
		door := e.manifest.Doors[i]
		door.Rows = []policy.Row{row.Row}
		door.Needs = slices.DeleteFunc(slices.Clone(door.Needs), func(need policy.Row) bool { return need.Resource != row.Resource })
		m.Doors, m.Edges = []policy.Door{door}, row.edgesAmong(e.manifest.Edges)
	case row.Op == OpCap:
		limits := &m.App.Limits
		*map[string]*int64{"memory": &limits.MemoryMB, "pids": &limits.Pids, "seconds": &limits.Seconds}[row.Resource] = row.Limit
		app = cmp.Or(row.Subject, app)
	default:
		m.App.Rows, app = []policy.Row{row.asWritten().Row}, cmp.Or(row.Subject, app)
	}
	for _, t := range e.mechanismsOf(m) {
		mount, _ := mountOf(t)
		onlyWayOut := t.Key == "processes.network.kind" && e.doors.Definition(policy.VocabularyOf(role)).CarriesSites
		ofDoor := t.Of == role && role != ""
		if ofDoor && t.Key != "processes.door.rows" && mount.Path != row.Resource && !onlyWayOut || e.always[t.Of+t.meaning()] && !onlyWayOut {
			continue
		} else if t.Of == policy.RoleApp {
			t.Of = app
		}
		if actual, ok := e.actual[t.Of+" "+identity(t)]; ok {
			terms = append(terms, actual)
		}
	}
	return terms
}

// Edge returns the roles between which a door's row is used. The app's own rows have none.
func (r Row) Edge() (from, to string) {
	if r.Door == "" {
		return "", ""
	}
	return cmp.Or(r.Subject, policy.RoleApp), policy.RoleOf(r.Door)
}

func (r Row) edgesAmong(edges []policy.Edge) []policy.Edge {
	from, to := r.Edge()
	return slices.DeleteFunc(slices.Clone(edges), func(e policy.Edge) bool { return e.To != to || !policy.Within(from, e.From) })
}

func (e effects) mechanismsOf(m policy.Manifest) []Term {
	compiled, err := l2.Compile(e.doors, &m, "")
	if err != nil {
		return nil
	}
	text, err := json.Marshal(compiled)
	if err == nil {
		text, err = policy.Canonical(text)
	}
	if err != nil {
		return nil
	}
	return termsOf(e.doors, 1, text)
}
