package sandbox

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// SessionEnv names the variable that holds the session folder's path inside.
const SessionEnv = "SHARNESS_AI_SESSION"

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
	for _, m := range p.spec.Mounts {
		if m.Kind == spec.Scratch && m.Path == env["TMPDIR"] && !m.Rights.Has(spec.Read) && p.spec.Bare == nil {
			env["TMPDIR"] = "/var/tmp" // see keepReadSeparate
		}
		// Temporary files are kept apart from what is written beside the workspace, which is reported.
		if m.Path == "/var/tmp" && m.Kind == spec.Scratch && env["TMPDIR"] == "/tmp" && slices.Contains(p.spec.Private, "/tmp") {
			env["TMPDIR"] = m.Path
		}
		if m.Kind == spec.Session {
			if p.spec.Bare != nil {
				m.Path = p.spec.Bare.Session
			}
			env[SessionEnv] = m.Path
			if p.confinement.DoorShell {
				env["SHELL"] = path.Join(m.Path, "bin", "bash")
			}
			env["PATH"] = cmp.Or(env["PATH"], defaultPath) + ":" + path.Join(m.Path, "bin")
			env["SHARNESS_AI_PATH"] = env["PATH"] // for a login shell, whose /etc/profile resets PATH
		}
	}
	if p.spec.Bare != nil {
		p.redirect(env)
	}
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

// redirect points the variables at the folders that stand in for mounts.
func (p *Plan) redirect(env map[string]string) {
	b := p.spec.Bare
	if dir := env["TMPDIR"]; b.Temp != "" && (dir == "" || dir == "/tmp") {
		env["TMPDIR"] = b.Temp
	}
	if b.Home == "" {
		return
	}
	for name, value := range env {
		list := strings.Split(value, ":")
		for i := range list {
			list[i] = p.inPrivateHome(list[i])
		}
		if name != "PWD" {
			env[name] = strings.Join(list, ":")
		}
	}
	env["HOME"] = b.Home
}

// inPrivateHome moves a path of the real home that is not granted, as a mount would.
func (p *Plan) inPrivateHome(text string) string {
	for _, home := range []string{p.host.Paths.Home, p.spec.Home} {
		rest, ok := strings.CutPrefix(text, home+"/")
		if ok && !slices.ContainsFunc(p.spec.Bare.Links, func(link spec.HomeLink) bool { return policy.Within("/"+rest, "/"+link.Name) }) {
			return p.spec.Bare.Home + "/" + rest
		}
	}
	return text
}
