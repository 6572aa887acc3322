package l1

import (
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// source is what every form is written from.
type source struct {
	Options
	chain chain.Chain
	app   policy.Confinement
	rows  []chain.Row
	// secrets are the names that the kms would hold. No form passes them on.
	secrets []string
	// These name the doors that carry sites, hold secrets and run commands.
	sitesDoor, secretsDoor, commandsDoor string
}

func newSource(c chain.Chain, o Options) *source {
	o.Host.Paths = o.Host.PathsFor(c)
	s := &source{Options: o, chain: c, app: chain.Body[*policy.Mechanisms](c).Processes[0], rows: c.Rows()}
	s.sitesDoor, s.secretsDoor, s.commandsDoor = c.Doors().SitesDoor(), c.Doors().SecretsDoor(), c.Doors().CommandsDoor()
	for _, row := range s.rows {
		if name, err := row.SecretName(); err == nil && policy.RoleOf(row.Door) == s.secretsDoor && !slices.Contains(s.secrets, name) {
			s.secrets = append(s.secrets, name)
		}
	}
	return s
}

// isPath reports whether a row is the app's own, and grants or takes away a path.
func isPath(row chain.Row) bool {
	_, notPort := row.Port()
	return isOwn(row) && notPort != nil && row.Op != chain.OpCap && row.Op != policy.OpWatch && row.Op != policy.OpGit && row.Op != policy.OpReview
}

func isOwn(row chain.Row) bool { return row.Door == "" && row.Subject == "" }

// isCap reports whether a row is one of these caps of the app.
func isCap(row chain.Row, resources ...string) bool {
	return isOwn(row) && row.Op == chain.OpCap && slices.Contains(resources, row.Resource)
}

// variable is one that the policy sets.
type variable struct{ name, value string }

// set returns the variables that the policy sets, sorted, with home for a leading "~".
func (s *source) set(home string) (list []variable) {
	values := map[string]string{"SHARNESS_AI_POLICY_HASH": string(s.chain[0].Hash()), "SHARNESS_AI_POLICY_ID": s.chain[0].ID()}
	for _, rule := range s.app.Env {
		if name, value, ok := strings.Cut(rule, "="); ok && !strings.HasPrefix(name, "SHARNESS_AI_POLICY_") {
			if strings.HasPrefix(value, "~/") {
				value = home + value[1:]
			}
			values[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, variable{name, values[name]})
	}
	return list
}

// passed returns the names of the variables that the policy passes on, sorted. A
// prefix stands for those that the caller has now.
func (s *source) passed() (names []string) {
	for _, rule := range s.app.Env {
		prefix, wildcard := strings.CutSuffix(rule, "*")
		if !wildcard || strings.Contains(rule, "=") {
			names = append(names, rule)
			continue
		}
		for _, entry := range s.Host.Env {
			if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !isIdentifier(name) || s.holdsSecret(name) })
}

// holdsSecret reports whether a variable is a secret, or now has a copy of one.
func (s *source) holdsSecret(name string) bool {
	return slices.ContainsFunc(s.secrets, func(secret string) bool {
		value := s.Host.Getenv(secret)
		return name == secret || value != "" && strings.Contains(s.Host.Getenv(name), value)
	})
}

// homeNotes says how a private home differs in a form that keeps it in memory.
func (s *source) homeNotes() []string {
	if home := s.app.Home; home == nil || home.Name == policy.HomeTemporary && home.Files == nil {
		return nil
	}
	return []string{"the private home starts empty and is discarded at exit"}
}

// anchored replaces a leading ".", which another enforcer would start elsewhere.
func (s *source) anchored(path string) string {
	if policy.Within(path, ".") {
		return s.Host.Paths.Expand(path)
	}
	return path
}

// grants reports, by names alone, whether the app has a right on a path.
func (s *source) grants(path string, op policy.Op) bool {
	return slices.ContainsFunc(s.app.Mounts, func(m policy.Mount) bool {
		return m.Kind == policy.MountBind && slices.Contains(m.Access, policy.Access(op)) && policy.Within(s.Host.Paths.Expand(path), s.Host.Paths.Expand(m.Path))
	})
}

// writesBeneath reports, by names alone, whether the app can write something in a folder.
func (s *source) writesBeneath(dir string) bool {
	return slices.ContainsFunc(s.app.Mounts, func(m policy.Mount) bool {
		return m.Kind == policy.MountBind && slices.Contains(m.Access, policy.AccessWrite) && policy.Within(s.Host.Paths.Expand(m.Path), s.Host.Paths.Expand(dir))
	})
}
