package mount

import (
	"path"
	"slices"
	"sync"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// node is what the kernel holds an inode for: a folder by its path, or one file at a path.
type node struct {
	id, lookups uint64
	path        string
	// fixed nodes were given out before the server started, and last.
	fixed bool
	// lastSeen is the file that the kernel last heard of.
	lastSeen identity
	open     []*handle
	// firstOpens counts the times that it was opened when nobody had it open.
	firstOpens uint64
}

// identity tells a file from another at the same path. All folders there are one.
type identity struct {
	kind  uint32
	inode uint64
}

func identityOf(stat *syscall.Stat_t) identity {
	if kind := stat.Mode & unix.S_IFMT; kind != unix.S_IFDIR {
		return identity{kind, stat.Ino}
	}
	return identity{kind: unix.S_IFDIR}
}

// handle is an open file or folder.
type handle struct {
	node *node
	file File
	// reads says that it was opened for reading.
	reads bool
	// busy is read-locked by each call on file, and locked to release it.
	busy    sync.RWMutex
	entries []fuse.DirEntry
}

func (h *handle) isDraft() bool {
	_, is := h.file.(*Draft)
	return is
}

// drafted reports whether the node is open for writing. It then stays the same node from one
// commit to the next, as a file that is written in place would. The caller holds the mutex.
func (n *node) drafted() bool { return slices.ContainsFunc(n.open, (*handle).isDraft) }

// nodes is all that the kernel refers to by number.
type nodes struct {
	mu      sync.Mutex // guards the rest, and every node
	byID    map[uint64]*node
	byPath  map[string]*node
	handles map[uint64]*handle
	last    uint64
}

func (t *nodes) init(root string, known []string) {
	t.byID, t.byPath, t.handles = map[uint64]*node{}, map[string]*node{}, map[uint64]*handle{}
	for _, name := range append([]string{"."}, known...) {
		t.add(path.Join(root, name)).fixed = true
	}
}

func (t *nodes) add(p string) *node {
	t.last++
	n := &node{id: t.last, path: p}
	t.byID[n.id], t.byPath[p] = n, n
	return n
}

// pathOf returns the path of a name in a folder, or with no name, of the node itself.
func (t *nodes) pathOf(id uint64, name string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return path.Join(t.byID[id].path, name)
}

// standsFor reports whether a node can answer for a file at its path. If that is another
// file, those who have the old one open must keep its size and pages.
func (n *node) standsFor(v identity) bool {
	return n.lastSeen == v || n.lastSeen.kind == v.kind && len(n.open) == 0
}

// found counts a lookup. The caller holds the mutex.
func (t *nodes) found(p string, v identity) *node {
	n := t.byPath[p]
	if n == nil || !n.fixed && !n.standsFor(v) {
		n = t.add(p)
	}
	n.lastSeen = v
	n.lookups++
	return n
}

// forget drops a node with its last lookup. The caller holds the mutex.
func (t *nodes) forget(id, lookups uint64) {
	n := t.byID[id]
	if n == nil || n.fixed {
		return
	}
	n.lookups -= lookups
	if n.lookups > 0 {
		return
	}
	delete(t.byID, id)
	if t.byPath[n.path] == n {
		delete(t.byPath, n.path)
	}
}

// move follows a file's rename, or with an empty to, a removal.
func (t *nodes) move(from, to string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.byPath[from]
	if n == nil || n.fixed {
		return
	}
	delete(t.byPath, from)
	if to != "" {
		n.path, t.byPath[to] = to, n
	}
}

// keep registers a handle. The caller holds the mutex.
func (t *nodes) keep(h *handle) uint64 {
	t.last++
	t.handles[t.last] = h
	if h.file != nil {
		h.node.open = append(h.node.open, h)
		if len(h.node.open) == 1 {
			h.node.firstOpens++
		}
	}
	return t.last
}

func (t *nodes) handle(id uint64) *handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.handles[id]
}
