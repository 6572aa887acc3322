package cgroup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Handle is enough to join a sandbox's cgroups and to remove them, by descriptors
// alone. The owner and the supervisor each have one, since either can be killed.
type Handle struct {
	Layout spec.Cgroups
	// procs and parents have each cgroup's cgroup.procs and parent folder.
	procs, parents []int
	// vacated has the folder that the owner moved out of, its cgroup.subtree_control
	// and its cgroup.procs.
	vacated []int
}

// Descriptors returns what [Inherit] takes. They stay the handle's.
func (h *Handle) Descriptors() []int { return slices.Concat(h.procs, h.parents, h.vacated) }

// Inherit returns the handle of a process that was sent another's descriptors.
func Inherit(layout spec.Cgroups, fds []int) *Handle {
	n := len(layout.Names)
	return &Handle{Layout: layout, procs: fds[:n], parents: fds[n : 2*n], vacated: fds[2*n:]}
}

// Procs returns the files that a process writes "0" to, to join.
func (h *Handle) Procs() []int { return h.procs }

// mkdir makes a cgroup, and opens its parent and then some files in the parent.
func mkdir(parent, name string, files ...string) (fds []int, err error) {
	if err := os.Mkdir(filepath.Join(parent, name), 0o755); err != nil {
		return nil, err
	}
	flags := unix.O_PATH
	for _, file := range append([]string{""}, files...) {
		fd, err := unix.Open(filepath.Join(parent, file), flags|unix.O_CLOEXEC, 0)
		if err != nil {
			wire.CloseAll(fds)
			os.Remove(filepath.Join(parent, name))
			return nil, &fs.PathError{Op: "open", Path: filepath.Join(parent, file), Err: err}
		}
		fds, flags = append(fds, fd), unix.O_WRONLY
	}
	return fds, nil
}

func (h *Handle) make(parent, name string) error {
	fds, err := mkdir(parent, name, name+"/cgroup.procs")
	if err == nil {
		h.Layout.Names, h.parents, h.procs = append(h.Layout.Names, name), append(h.parents, fds[0]), append(h.procs, fds[1])
	}
	return err
}

func (h *Handle) makeLeaf(parent, name string) (err error) {
	if h.vacated, err = mkdir(parent, name, "cgroup.subtree_control", "cgroup.procs"); err == nil {
		h.Layout.Leaf = name
	}
	return err
}

// Remove leaves the hierarchy as it was found. The command must have been killed.
func (h *Handle) Remove() {
	for i, name := range h.Layout.Names {
		removeSoon(h.parents[i], name, func() {})
	}
	if h.Layout.Leaf != "" {
		dir, subtreeControl, procs := h.vacated[0], h.vacated[1], h.vacated[2]
		for _, controller := range h.Layout.Enabled {
			_, _ = unix.Write(subtreeControl, []byte("-"+controller)) // if this fails, so does the rest
		}
		removeSoon(dir, h.Layout.Leaf, func() {
			members, _ := beneath.ReadFile(dir, h.Layout.Leaf+"/cgroup.procs", 1<<20) // unreadable means empty
			for pid := range strings.FieldsSeq(members) {
				_, _ = unix.Write(procs, []byte(pid))
			}
		})
	}
	wire.CloseAll(h.Descriptors())
	*h = Handle{}
}

// removeSoon gives processes that are dying a moment to do so.
func removeSoon(parent int, name string, empty func()) {
	for range 200 {
		empty()
		if !errors.Is(unix.Unlinkat(parent, name, unix.AT_REMOVEDIR), unix.EBUSY) {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
