package mount

import (
	"io"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// quiet is how long nothing must have happened before the chores are done. A file has settled by then.
	quiet = 60 * time.Millisecond
	// attentive is how long after it was last opened a file is kept ready.
	attentive = time.Minute

	maxLingering = 16
	maxReady     = 16
	maxReadySize = 16 << 20
)

// chores are left until no caller waits. Only the loop touches them, and only with a watcher.
type chores struct {
	// lingering has descriptors of replaced files.
	lingering []int
	// ready has lent files, and when each was last opened for reading.
	ready map[string]time.Time
}

// linger keeps the real file at p. Freeing its pages and blocks is most of the cost of a rename over it.
func (s *server) linger(p string) {
	if s.watcher == nil || len(s.lingering) >= maxLingering {
		return
	} else if fd, err := s.watcher.root.open(p, unix.O_PATH, 0); err == nil {
		s.lingering = append(s.lingering, fd)
	}
}

// keepReady notes that a file was opened for reading. The caller holds the mutex.
func (s *server) keepReady(n *node) {
	if _, noted := s.ready[n.path]; noted || s.held[n.path].node == n && len(s.ready) < maxReady {
		s.ready[n.path] = time.Now()
	}
}

func (s *server) doChores() {
	s.letGo()
	s.mu.Lock()
	defer s.mu.Unlock()
	for p, opened := range s.ready {
		if time.Since(opened) > attentive {
			delete(s.ready, p)
		} else if n := s.held[p].node; n != nil && len(n.open) == 0 {
			s.refill(n)
		}
	}
}

func (s *server) letGo() {
	for _, fd := range s.lingering {
		unix.Close(fd)
	}
	s.lingering = nil
}

// refill gives the kernel a file's new content, such as the index that the last command
// wrote and the next will read. Nobody has it open, so no page is locked for a read.
func (s *server) refill(n *node) {
	file, err := s.watcher.root.OpenReal(n.path, unix.O_RDONLY, 0)
	if err != nil {
		return
	}
	defer file.Close()
	stat, err := file.Stat()
	is := versionOf(&stat)
	if err != nil || is == n.cached || !is.settled() || is.size > maxReadySize {
		return
	}
	// A change from here on gives the file another version, and its next opening drops these pages.
	if n.cached = (version{}); s.kernel.store(n.id, io.NewSectionReader(file, 0, is.size)) == nil {
		n.cached = is
	}
}
