package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/descendants"
)

// Find looks at the caller's cgroups, and changes nothing. runtimeDir is the
// caller's XDG_RUNTIME_DIR.
func Find(runtimeDir string) Parents {
	parents, own := Parents{}, ownCgroups()
	for _, c := range []Controller{Memory, Pids} {
		if v1, ok := own[string(c)]; ok {
			if writable(v1.dir) {
				parents[c] = Parent{dir: v1.dir}
			}
		} else if v2, ok := own[""]; ok {
			if parent, ok := delegated(v2.dir, c); ok {
				parents[c] = parent
			} else if bus := userBus(runtimeDir, v2.mount, c); bus != "" {
				parents[c] = Parent{v2: true, occupied: true, bus: bus}
			}
		}
	}
	for _, parent := range parents {
		for c, other := range parents {
			if parent.bus != "" && other.v2 { // a process is in one cgroup of version 2
				parents[c] = parent
			}
		}
	}
	return parents
}

func delegated(dir string, c Controller) (Parent, bool) {
	switch {
	case !writable(dir) || !writable(filepath.Join(dir, "cgroup.procs")):
	case slices.Contains(words(dir, "cgroup.subtree_control"), string(c)):
		return Parent{dir: dir, v2: true}, true
	case slices.Contains(words(dir, "cgroup.controllers"), string(c)) && writable(filepath.Join(dir, "cgroup.subtree_control")):
		return Parent{dir: dir, v2: true, occupied: true}, !slices.ContainsFunc(words(dir, "cgroup.procs"), isForeign)
	}
	return Parent{}, false
}

// isForeign reports whether a process is not the caller's to move.
func isForeign(text string) bool {
	pid, _ := strconv.Atoi(text) // 0 for one of another pid namespace
	p, exists := descendants.Find(pid)
	return pid == 0 || exists && pid != os.Getpid() && p.Parent != os.Getpid()
}

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }

func words(dir, file string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // unreadable means empty
	return strings.Fields(string(text))
}
