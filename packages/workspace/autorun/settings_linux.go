package autorun

import (
	_ "embed"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// maxHeldSettings is how many bytes of settings are held one by one. Past that, it is the whole file.
const maxHeldSettings = 16 << 10

//go:embed harmless.txt
var harmlessText string

// harmless has each key of harmless.txt, and what its value must be.
var harmless = sync.OnceValue(func() map[string]string {
	keys := map[string]string{}
	for line := range strings.Lines(harmlessText) {
		line, _, _ = strings.Cut(line, "#")
		section, names, _ := strings.Cut(line, ":")
		for name := range strings.FieldsSeq(names) {
			name, kind, _ := strings.Cut(name, "=")
			keys[section+"."+strings.ToLower(name)] = kind
		}
	}
	return keys
})

// judgeSettings finds the harmful settings that the old file lacked. The safe content is
// the file without them, and with the values that they replaced.
func judgeSettings(old, now string, f *Finding, isHarmless func(gitconfig.Setting) bool) (atFault bool) {
	if now == old {
		return false
	}
	before, _ := gitconfig.Parse(old) // git would stop at a fault
	settings, fault := gitconfig.Parse(now)
	// Readers could differ over a NUL or a lone CR.
	if fault != nil || strings.ContainsAny(strings.ReplaceAll(now, "\r\n", "\n"), "\x00\r") {
		return true
	}
	had, has, held, names := setOf(before), setOf(settings), map[gitconfig.Setting]bool{}, map[string]bool{}
	for _, s := range settings {
		if !had[s] && !held[s] && !isHarmless(s) {
			held[s], names[s.Name()], f.Settings = true, true, append(f.Settings, s)
		}
	}
	if len(held) == 0 {
		return false
	} else if len(gitconfig.Format(f.Settings)) > maxHeldSettings {
		f.Settings = nil
		return true
	}
	replaced := slices.DeleteFunc(slices.Clone(before), func(s gitconfig.Setting) bool { return has[s] || !names[s.Name()] })
	safe, _ := gitconfig.Edit(now, func(s gitconfig.Setting) bool { return held[s] }, replaced) // it has been parsed above
	left, fault := gitconfig.Parse(safe)
	isNew := func(s gitconfig.Setting) bool { return !had[s] }
	unchanged := len(left) == len(before) && !slices.ContainsFunc(left, isNew) && len(replaced) > 0 || slices.Equal(left, before)
	if fault == nil && !unchanged && !slices.ContainsFunc(left, func(s gitconfig.Setting) bool { return isNew(s) && !isHarmless(s) }) {
		f.Safe = []byte(safe)
	}
	return true
}

func setOf(settings []gitconfig.Setting) map[gitconfig.Setting]bool {
	set := make(map[gitconfig.Setting]bool, len(settings))
	for _, s := range settings {
		set[s] = true
	}
	return set
}

func (j *classifier) isHarmless(file string, s gitconfig.Setting) bool {
	section, name, _ := strings.Cut(s.Key, ".")
	if s.Subsection != "" {
		section += ".*"
	}
	kind, listed := harmless()[section+"."+name]
	if _, all := harmless()[section+".*"]; !listed && !all {
		return false
	}
	switch kind {
	case "address":
		return j.isSafeAddress(file, s.Value)
	case "remote":
		return !strings.ContainsAny(s.Value, "/:~") && s.Value != ".." || j.isSafeAddress(file, s.Value)
	case "worktree": // a submodule's
		top, links := j.after.resolve(path.Dir(file), s.Value)
		return strings.Contains(file, "/modules/") && j.after.Covers(top) && len(links) == 0 && j.is.GitFolderOf(top) == ""
	case "update":
		return slices.Contains([]string{"checkout", "rebase", "merge", "none"}, s.Value)
	case "storage": // a later git also takes a path here
		return s.Value == "files" || s.Value == "reftable"
	case "off":
		return slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(s.Value))
	}
	return true
}

// isSafeAddress checks a remote's URL. Git hands an unknown scheme to a
// program of that name, and runs the hooks of a local repository that it pushes to.
func (j *classifier) isSafeAddress(file, address string) bool {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	host, after, hasColon := strings.Cut(address, ":")
	switch {
	case hasControl(address) || strings.HasPrefix(address, "-") || strings.HasPrefix(rest, "-"): // it could be taken for an option
		return false
	case hasScheme && scheme == "file" && strings.HasPrefix(rest, "/"):
		local, err := url.PathUnescape(rest)
		return err == nil && j.isSafeLocal(file, local)
	case hasScheme:
		return slices.Contains([]string{"https", "http", "ssh", "git", "git+ssh", "ssh+git"}, scheme)
	case hasColon && !strings.Contains(host, "/"): // host:path, or helper::address
		return !strings.HasPrefix(after, ":")
	}
	return j.isSafeLocal(file, address)
}

// isSafeLocal allows a repository whose hooks are judged here too, or that the app cannot write.
func (j *classifier) isSafeLocal(file, local string) bool {
	if strings.HasPrefix(local, "~") {
		return false
	}
	real, _ := j.after.resolve(path.Dir(path.Dir(file)), local)
	return j.after.Covers(real) || !tree.Within(real, j.host.Writable) && !tree.Within(real, []string{"/proc", "/dev"})
}
