package sandbox

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// SessionEnv names the variable that holds the session folder's path inside.
const SessionEnv = "SHARNESS_AI_SESSION"

// ReplaceEnv takes the place of [Host.Env] in each sandbox that is built from now on.
func (p *Plan) ReplaceEnv(env []string) { p.host.Env = env }

// environment returns the variables that the document passes on or sets, then
// those that describe the sandbox, then extra.
func (p *Plan) environment(extra []string) []string {
	env := map[string]string{}
	take := func(entry string) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, entry := range p.host.Env {
		name, _, _ := strings.Cut(entry, "=")
		if policy.Listed(p.confinement.Env, name) {
			take(entry)
		}
	}
	env["PWD"] = p.spec.Dir
	for _, rule := range p.confinement.Env {
		if strings.Contains(rule, "=") {
			take(rule)
		}
	}
	if session := p.spec.Session; session != "" {
		env[SessionEnv] = session
		if p.confinement.DoorShell {
			env["SHELL"] = path.Join(session, "bin", "bash") // the shell, not the door
		}
		env["PATH"] = cmp.Or(env["PATH"], defaultPath) + ":" + path.Join(session, "bin")
		env["SHARNESS_AI_PATH"] = env["PATH"] // for a login shell, whose /etc/profile resets PATH
	}
	p.backend.Redirect(&p.spec, env)
	for _, rule := range p.confinement.Env {
		if name, value, _ := strings.Cut(rule, "="); strings.HasPrefix(value, "~/") && env[name] == value {
			env[name] = cmp.Or(env["HOME"], p.host.Paths.Home) + value[1:]
		}
	}
	for _, entry := range extra {
		take(entry)
	}
	list := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
