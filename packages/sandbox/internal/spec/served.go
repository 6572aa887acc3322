package spec

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// KernelRights are the rights that the kernel is told. It must pass writes on to a
// door, though the command has no write of its own there.
func (m Mount) KernelRights() Rights {
	if m.Served {
		return m.Rights | Write
	}
	return m.Rights
}

// Known is a path in a served mount that must be found before any door runs.
type Known struct {
	// Path is relative to the mount.
	Path string
	Dir  bool
	// Mounted says that a mount lies on it or beneath it.
	Mounted bool
}

// KnownIn returns what leads to the mounts, and the working directory, in a served mount.
func (s *Spec) KnownIn(served Mount) (known []Known) {
	add := func(p string, isDir, mounted bool) {
		for ; p != served.Path && policy.Within(p, served.Path); p, isDir = path.Dir(p), true {
			name := strings.TrimPrefix(p, served.Path+"/")
			if !slices.ContainsFunc(known, func(k Known) bool { return k.Path == name }) {
				known = append(known, Known{name, isDir, mounted})
			}
		}
	}
	for _, m := range s.Mounts {
		add(m.Path, m.Dir, true)
	}
	add(s.Dir, true, false)
	return known
}
