package mount

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// lockGrace is how long a lock that must not wait is tried for. The kernel sends FUSE_RELEASE
	// some time after close(2), and two claimants at once may both give way.
	lockGrace = 20 * time.Millisecond
	// upgradeWait bounds the wait of a reader that wants to write, since another may be waiting for it likewise.
	upgradeWait = 5 * time.Second
)

// locks serves fcntl(2) and flock(2) locks. The kernel's own would hold only in one sandbox, and only
// until the file is replaced. A draft is committed whole, so a lock on any range holds the whole file.
type locks struct {
	mu   sync.Mutex // guards held, and each holder
	held map[lockKey]*holder
}

// lockKey has the kernel's number for a process, or for flock(2) and F_OFD_SETLK, for an open file.
type lockKey struct {
	owner uint64
	path  string
}

type holder struct {
	claim  *Claim
	handle *handle // its release ends the lock
	ranges []fuse.FileLock
}

func lockModeOf(ranges ...fuse.FileLock) (s LockMode) {
	for _, r := range ranges {
		switch r.Typ {
		case unix.F_WRLCK:
			return Exclusive
		case unix.F_RDLCK:
			s = Shared
		}
	}
	return s
}

// with returns the ranges that are locked once a lock or an unlock has been applied.
func with(ranges []fuse.FileLock, next fuse.FileLock) (after []fuse.FileLock) {
	for _, r := range ranges {
		if r.Start < next.Start {
			after = append(after, fuse.FileLock{Start: r.Start, End: min(r.End, next.Start-1), Typ: r.Typ})
		}
		if r.End > next.End {
			after = append(after, fuse.FileLock{Start: max(r.Start, next.End+1), End: r.End, Typ: r.Typ})
		}
	}
	if next.Typ != unix.F_UNLCK {
		after = append(after, next)
	}
	return after
}

func (s *server) SetLk(interrupted <-chan struct{}, in *fuse.LkIn) fuse.Status {
	return status(s.lock(during(interrupted), in, false))
}

func (s *server) SetLkw(interrupted <-chan struct{}, in *fuse.LkIn) fuse.Status {
	return status(s.lock(during(interrupted), in, true))
}

func (s *server) lock(ctx context.Context, in *fuse.LkIn, waits bool) error {
	key, h := lockKey{in.Owner, s.pathOf(in.NodeId, "")}, s.handle(in.Fh)
	from, to := s.locks.precheck(key, in.Lk)
	if to < from { // the next holder must find what was written
		refused := h.file.Flush(ctx, false)
		return errors.Join(refused, s.tryLock(key, h, in.Lk))
	}
	for start := time.Now(); ; {
		err := s.tryLock(key, h, in.Lk)
		switch waited := time.Since(start); {
		case !errors.Is(err, unix.EAGAIN), !waits && waited > lockGrace:
			return err
		case from != Free && waited > upgradeWait:
			return unix.EDEADLK
		}
		select {
		case <-ctx.Done():
			return unix.EINTR
		case <-time.After(rand.N(lockGrace / 2)):
		}
	}
}

func (l *locks) precheck(key lockKey, next fuse.FileLock) (from, to LockMode) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ranges []fuse.FileLock
	if o := l.held[key]; o != nil {
		ranges = o.ranges
	}
	return lockModeOf(ranges...), lockModeOf(with(ranges, next)...)
}

func (s *server) tryLock(key lockKey, h *handle, next fuse.FileLock) error {
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	o := s.locks.held[key]
	if o == nil {
		claim, err := s.tree.Claim(key.path, ToLock)
		if err != nil {
			return err
		}
		o = &holder{claim: claim, handle: h}
		s.locks.held[key] = o
	}
	ranges := with(o.ranges, next)
	err := o.claim.Change(lockModeOf(o.ranges...), lockModeOf(ranges...))
	if err == nil && o.ranges == nil && ranges != nil && s.readsReplacedFile(h, key.path) {
		err = unix.ESTALE
	}
	if err == nil {
		o.ranges = ranges
	}
	if o.ranges == nil {
		o.claim.Close()
		delete(s.locks.held, key)
	}
	return err
}

// readsReplacedFile reports whether the handle would give a lock's holder outdated content. A draft catches up by itself.
func (s *server) readsReplacedFile(h *handle, p string) bool {
	if !h.reads || h.isDraft() {
		return false
	}
	old, err := h.file.Stat()
	if err != nil || old.Nlink > 0 {
		return err != nil
	}
	now, err := s.tree.Stat(p)
	return err == nil && old.Size+now.Size > 0 // a lock file stays empty
}

func (s *server) GetLk(_ <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	key := lockKey{in.Owner, s.pathOf(in.NodeId, "")}
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	var claim *Claim
	if o := s.locks.held[key]; o != nil {
		claim = o.claim
	} else {
		var err error
		if claim, err = s.tree.Claim(key.path, ToLock); err != nil {
			return status(err)
		}
		defer claim.Close()
	}
	out.Lk = fuse.FileLock{Start: in.Lk.Start, End: in.Lk.End, Typ: unix.F_UNLCK}
	if claim.Blocked(Shared) {
		out.Lk.Typ = unix.F_WRLCK
	} else if claim.Blocked(lockModeOf(in.Lk)) && in.Lk.Typ == unix.F_WRLCK {
		out.Lk.Typ = unix.F_RDLCK
	}
	return fuse.OK
}

// end drops the locks that match.
func (l *locks) end(matches func(lockKey, *holder) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, o := range l.held {
		if matches(key, o) {
			o.claim.Close()
			delete(l.held, key)
		}
	}
}
