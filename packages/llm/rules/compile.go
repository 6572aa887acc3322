package llmrules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// model is every model key of a document, together.
type model struct {
	// at is where the first one was written, and first the first model named.
	at, first string
	twin      bool
	rows      []policy.Row
	upstreams []Upstream
}

func gather(b *vocabulary.Builder) (*model, error) {
	m := new(model)
	for _, source := range b.Sources {
		if err := m.add(source.At+"/model", ModelKey.Get(source.Keys)); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *model) add(at string, keys *Model) error {
	if keys == nil {
		return nil
	}
	m.at, m.twin = cmp.Or(m.at, at), m.twin || keys.Twin || keys.Script != nil
	if len(keys.Names) > 0 {
		m.first = cmp.Or(m.first, keys.Names[0])
	}
	for _, u := range keys.Upstreams {
		if i := slices.IndexFunc(m.upstreams, func(old Upstream) bool { return old.API == u.API }); i < 0 {
			m.upstreams = append(m.upstreams, u)
		} else if m.upstreams[i] != u {
			return policy.Errorf(at+"/upstreams", "a session has one upstream for %s, and another is named already", u.API)
		}
	}
	rows, err := modelRows(keys)
	m.rows = append(m.rows, rows...)
	return err
}

const liveTarget = "sharness.llm.tools"

// Compile adds the door, and points the app's clients at it. Each upstream's site
// becomes the door's and not the app's.
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	m, err := gather(b)
	if err != nil || m.at == "" {
		return err
	}
	name := liveTarget
	switch {
	case m.twin:
		name, m.upstreams = name+".twin", []Upstream{{API: Anthropic}, {API: OpenAI}}
	case m.upstreams == nil && m.first == "":
		return policy.Errorf(m.at, "needs a model's name, an upstream or the twin")
	case m.upstreams == nil:
		m.upstreams = []Upstream{{API: LikelyAPI(m.first)}}
	}
	door, err := b.Target(name)
	if err != nil {
		return err
	}
	err = m.eachUpstream(b, func(row policy.Row, site netsite.Site, known Convention) error {
		pointAtDoor(b, known, row.Where.Secret)
		if !m.twin {
			door.Rows = append(door.Rows, row)
		}
		return b.Route(vocabulary.Route{Role: door.Role(), Site: site.Row(), Twin: m.twin, Claim: func(row policy.Row) error { return m.claim(row, site) }})
	})
	if len(policy.WithOp(m.rows, OpAnswer)) > 0 {
		b.Manifest.App.Env = append(b.Manifest.App.Env, "SHARNESS_AI_QUARANTINE_URL=http://"+policy.ModelAddress+Quarantine)
	}
	door.Rows = append(door.Rows, m.rows...)
	b.AddDoor(door)
	return err
}

// Bound lets the door have the site and the key of each upstream that is listed.
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	m, err := gather(b)
	if err != nil || m.at == "" {
		return err
	}
	for _, source := range b.Sources {
		if keys := ModelKey.Get(source.Keys); m.twin || keys != nil && keys.Upstreams != nil {
			b.Layer.AddBounds(Name)
		}
	}
	b.Layer.AddRows(Name, m.rows...)
	role := policy.RoleOf(liveTarget)
	return m.eachUpstream(b, func(row policy.Row, site netsite.Site, _ Convention) error {
		b.Layer.AddRows(Name, row)
		b.SecretRows = append(b.SecretRows, policy.SecretRow(role, policy.OpUnwrap, row.Where.Secret))
		return b.Route(vocabulary.Route{Role: role, Site: site.Row()})
	})
}

// eachUpstream calls do with each upstream's row, completed by the convention of its API.
func (m *model) eachUpstream(b *vocabulary.Builder, do func(policy.Row, netsite.Site, Convention) error) error {
	conventions, err := conventionsIn(b.Release)
	if err != nil {
		return err
	}
	for _, u := range m.upstreams {
		known := conventions[u.API]
		row := policy.Row{Resource: cmp.Or(u.URL, known.URL), Op: policy.Op(u.API), Where: &policy.Where{Secret: cmp.Or(u.Secret, known.Keys[0])}}
		site, err := netsite.ParseBaseURL(row.Resource)
		if err != nil {
			return policy.Errorf(m.at, "%v", err)
		}
		if err := do(row, site, known); err != nil {
			return err
		}
	}
	return nil
}

// claim lets the app's row for just an upstream's site move to the door, and refuses a wider one.
func (m *model) claim(row policy.Row, site netsite.Site) error {
	if strings.HasPrefix(row.Resource, "*") || row.Where != nil {
		return policy.Errorf(m.at, "the row %q would let the app reach %s around the llm door; narrow it, or do without the door (--model %s)", row, site, ModelNone)
	}
	return nil
}

// pointAtDoor sets an API's variables, and stops any of its keys being passed on.
func pointAtDoor(b *vocabulary.Builder, known Convention, secret string) {
	app := &b.Manifest.App
	app.Env = slices.DeleteFunc(app.Env, func(entry string) bool { return slices.Contains(known.Keys, entry) })
	app.Env = append(app.Env, known.URLVariable+"=http://"+policy.ModelAddress+known.Path, secret+"="+StandIn)
	if !slices.Contains(known.Keys, secret) {
		app.Env = append(app.Env, known.Keys[0]+"="+StandIn)
	}
	b.Secrets = slices.DeleteFunc(b.Secrets, func(s vocabulary.Secret) bool { return s.Name == secret && s.Site == "" })
}
