package mount

import (
	"iter"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// term is how long the kernel may answer for a name by itself, unless it changes.
	term = 10 * time.Minute
	// maxLeases is far more than the names that are in use at one time.
	maxLeases = 4096
)

// Lender is a [Tree] that shows a real folder, and lets the kernel remember some of
// its names until they change. None of its calls may wait for long.
type Lender interface {
	// Real is the folder.
	Real() Folder
	// Lends says whether the kernel may remember that path is of this kind: S_IFREG,
	// S_IFDIR, or [Absent]. A change to a file shows after the next reply to any request but fsync(2).
	// A new name shows after the next access(2), which git calls when it starts.
	Lends(path string, kind uint32) bool
}

// Absent is the kind of a name that does not exist.
const Absent = 0

// leases are the names that the kernel answers for without asking.
type leases struct {
	lender  Lender
	watcher *watcher // nil if nothing is lent
	held    map[string]lease
	// wrong has those that are about to be revoked.
	wrong []lease
	// unheard has files that changed before the kernel had read the answer that lent them.
	unheard []lease
	// revoked is closed once all that were found wrong so far are revoked.
	revoked chan struct{}
	// revoking is held while a revocation may be waiting in the kernel.
	revoking sync.Mutex
}

type lease struct {
	folder  uint64
	name    string
	node    *node // nil for an absence
	granted time.Time
}

// young reports whether the thread that asked may not have run again since.
func (l lease) young() bool { return time.Since(l.granted) < time.Second }

func (s *server) startLending(lender Lender) {
	if w := newWatcher(lender.Real()); w != nil {
		s.leases = leases{lender: lender, watcher: w, held: map[string]lease{}, revoked: make(chan struct{})}
		close(s.revoked)
		s.ready = map[string]time.Time{}
		s.kernel.catchUp, s.kernel.news, s.kernel.idle = s.catchUp, w.fd, s.doChores
	}
}

func (s *server) stopLending() {
	if s.watcher != nil {
		s.letGo()
		unix.Close(s.watcher.fd)
	}
}

// lend adds a lease to a lookup's answer, and reports whether it did.
func (s *server) lend(folder uint64, p string, out *fuse.EntryOut) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, n := out.Mode&unix.S_IFMT, s.byID[out.NodeId]
	if s.watcher == nil || len(s.held) >= maxLeases || !s.lender.Lends(p, kind) || !s.watcher.covers(path.Dir(p)) {
		return false
	}
	if n != nil && (n.fixed || kind == unix.S_IFDIR && !s.watcher.covers(p)) {
		return false
	}
	s.held[p] = lease{folder, path.Base(p), n, time.Now()}
	out.SetEntryTimeout(term)
	out.SetAttrTimeout(term)
	return true
}

// followed reports whether the kernel will be told of a change to a node's attributes,
// as they are read after this call. The caller holds the mutex.
func (s *server) followed(n *node) bool {
	switch {
	case s.watcher == nil:
		return false
	case n.fixed || n.told.kind == unix.S_IFDIR:
		return s.byPath[n.path] == n && s.lender.Lends(n.path, unix.S_IFDIR) && s.watcher.covers(n.path)
	}
	return s.held[n.path].node == n
}

// displaced reports whether a node has a file open that is no longer at its path, though
// the kernel may think so. The caller holds the mutex.
func (s *server) displaced(n *node) bool {
	if !n.misnamed || len(n.open) == 0 {
		return false
	}
	stat, err := s.watcher.root.Stat(n.path)
	return err != nil || !n.told.sameFile(versionOf(&stat))
}

// supersede ends the lease on a path, since an answer will say that n is there. Until that
// has been read, others still reach the old node. The caller holds the mutex.
func (s *server) supersede(p string, n *node) {
	if old := s.held[p].node; old != nil && old != n {
		old.misnamed = true
		s.kernel.forgetAttributes(old.id)
	}
	delete(s.held, p)
}

// relet follows a rename, or with an empty to, a removal. The kernel gives the new name
// the rest of the old one's term, even if that was about to be revoked.
func (s *server) relet(from string, folder uint64, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := lease{folder, path.Base(to), s.byPath[to], time.Now()}
	held := s.held[from].node != nil
	delete(s.held, from)
	delete(s.held, to)
	switch {
	case l.node == nil:
	case held && s.watcher.covers(path.Dir(to)):
		s.held[to] = l
	case held || l.node.misnamed:
		s.kernel.forgetAttributes(l.node.id)
		s.wrong = append(s.wrong, l)
	}
}

// catchUp runs between finding an answer and sending it. So whoever gets one, be it a
// lock or a missing ref, sees no file afterwards that is older than that answer.
// The channel is closed when no name is older either.
//
// Only the loop calls it. News that was read while an answer is being found would miss its lease.
func (s *server) catchUp() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unheard = slices.DeleteFunc(s.unheard, func(l lease) bool { return s.kernel.forgetAttributes(l.node.id) || !l.young() })
	if s.watcher.drain(s.changed); s.wrong != nil {
		s.revokeWrong()
	}
	return s.revoked
}

func (s *server) changed(c change) {
	s.check(c)
	if !c.lost {
		return
	}
	for _, paths := range []iter.Seq[string]{maps.Keys(s.held), maps.Keys(s.byPath)} {
		for p := range paths {
			if within(p, c.path) {
				s.check(change{path: p, lost: true})
			}
		}
	}
}

// check has a path's attributes asked for again, and ends its lease if that is not enough.
func (s *server) check(c change) {
	l, held := s.held[c.path]
	if n := s.byPath[c.path]; n != nil && n != l.node && (n.fixed || n.told.kind == unix.S_IFDIR) {
		s.kernel.forgetAttributes(n.id)
	}
	if !held {
		return
	}
	wrong := c.lost
	if c.renamed && !wrong {
		stat, err := s.watcher.root.Stat(c.path)
		if l.node == nil && err != nil {
			return
		} else if l.node != nil && l.node.told == versionOf(&stat) {
			s.kernel.forgetAttributes(l.node.id) // it was told, but may have kept an earlier answer
			return
		}
		wrong = l.node == nil || err != nil || !l.node.standsFor(versionOf(&stat))
	}
	if l.node != nil && !s.kernel.forgetAttributes(l.node.id) {
		s.unheard, wrong = append(s.unheard, l), true
	}
	if wrong {
		delete(s.held, c.path)
		s.wrong = append(s.wrong, l)
	}
}
