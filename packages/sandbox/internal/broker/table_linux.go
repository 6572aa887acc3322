package broker

import (
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/descendants"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

const (
	// maxHeld bounds the sockets that are neither connected nor listening.
	maxHeld    = 4096
	sweepEvery = 250 * time.Millisecond
)

// table has a copy of each socket that the app may still bind, connect or listen
// on. The broker makes the sockets itself because it could not get at them
// later: container engines refuse pidfd_getfd.
type table struct {
	fakeUDPs atomic.Int64
	sweeping sync.Mutex // guards each socket's seenAt

	mu    sync.Mutex // guards held and timer
	held  map[uint64]*socket
	timer *time.Timer
}

type socket struct {
	fd           int
	inode        uint64
	family, kind int
	// fakeUDP is set for a socket that only looks like UDP.
	fakeUDP *fakeUDP
	// seenAt is the path in /proc where the app last had it.
	seenAt string
}

func inodeOf(fd int) (uint64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	return stat.Ino, err
}

// give hands the caller a new socket, and takes over s.fd.
func (t *table) give(c *notify.Call, s *socket, closeOnExec bool) (number int, err error) {
	if t.full() {
		t.sweep()
		if t.full() {
			err = unix.ENOBUFS
		}
	}
	if err == nil {
		s.inode, err = inodeOf(s.fd)
	}
	if err == nil {
		number, err = c.Give(s.fd, closeOnExec)
	}
	if err != nil {
		unix.Close(s.fd)
		return 0, err
	}
	s.seenAt = "/proc/" + strconv.Itoa(c.Thread()) + "/fd/" + strconv.Itoa(number)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held[s.inode] = s
	if s.fakeUDP != nil {
		t.fakeUDPs.Add(1)
	}
	if t.timer == nil {
		t.timer = time.AfterFunc(sweepEvery, t.tick)
	}
	return number, nil
}

func (t *table) full() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.held) >= maxHeld
}

// borrow returns the socket that a call's first argument names, with a descriptor
// that the borrower closes. It returns nil for a socket that is not held.
func (t *table) borrow(c *notify.Call) (*socket, error) {
	stat, err := c.Stat(c.Int(0))
	if err != nil {
		return nil, err
	} else if stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return nil, unix.ENOTSOCK
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.held[stat.Ino]
	if s == nil {
		return nil, nil
	}
	fd, err := unix.FcntlInt(uintptr(s.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &socket{fd: fd, inode: s.inode, family: s.family, kind: s.kind, fakeUDP: s.fakeUDP}, nil
}

// release lets go of a socket, so that it closes when the app closes it.
func (t *table) release(inode uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.held[inode]; s != nil {
		unix.Close(s.fd)
		delete(t.held, inode)
		if s.fakeUDP != nil {
			t.fakeUDPs.Add(-1)
		}
	}
}

func (t *table) tick() {
	t.sweep()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = nil
	if len(t.held) > 0 {
		t.timer = time.AfterFunc(sweepEvery, t.tick)
	}
}

// sweep releases the sockets that the app has closed.
func (t *table) sweep() {
	t.sweeping.Lock()
	defer t.sweeping.Unlock()
	lost := map[string]*socket{}
	t.mu.Lock()
	for inode, s := range t.held {
		lost["socket:["+strconv.FormatUint(inode, 10)+"]"] = s
	}
	t.mu.Unlock()
	for name, s := range lost {
		if link, _ := os.Readlink(s.seenAt); link == name {
			delete(lost, name)
		}
	}
	if len(lost) == 0 {
		return
	}
	for _, p := range descendants.List() {
		dir := "/proc/" + strconv.Itoa(p.PID) + "/fd/"
		entries, _ := os.ReadDir(dir) // none, once it has ended
		for _, entry := range entries {
			if link, _ := os.Readlink(dir + entry.Name()); lost[link] != nil {
				lost[link].seenAt = dir + entry.Name()
				delete(lost, link)
			}
		}
	}
	for _, s := range lost {
		t.release(s.inode)
	}
}
