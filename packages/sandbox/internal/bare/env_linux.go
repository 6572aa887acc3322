package bare

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Redirect points the variables at the folders that replace mounts.
func (Backend) Redirect(s *spec.Spec, env map[string]string) {
	if dir := env["TMPDIR"]; s.Bare.Temp != "" && (dir == "" || dir == "/tmp") {
		env["TMPDIR"] = s.Bare.Temp
	}
	if s.HomeAt == "" {
		return
	}
	for name, value := range env {
		list := strings.Split(value, ":")
		for i := range list {
			list[i] = inPrivateHome(s, list[i])
		}
		if name != "PWD" {
			env[name] = strings.Join(list, ":")
		}
	}
	env["HOME"] = s.HomeAt
}

// inPrivateHome moves a path of the real home that is not granted, as a mount would.
func inPrivateHome(s *spec.Spec, text string) string {
	for _, home := range []string{s.Bare.GivenHome, s.Home} {
		rest, ok := strings.CutPrefix(text, home+"/")
		if ok && !linked(s, rest) {
			return s.HomeAt + "/" + rest
		}
	}
	return text
}

// linked reports whether a name in the private home is a link to a grant, or lies beneath one.
func linked(s *spec.Spec, name string) bool {
	return slices.ContainsFunc(s.HomeLinks, func(link spec.Symlink) bool { return policy.Within("/"+name, "/"+link.Name) })
}
