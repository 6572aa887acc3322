package mount

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// revokeWrong has the kernel forget the wrong leases. The caller holds the mutex.
//
// That takes the lock of each one's folder, which a caller may hold while it waits for
// an answer. So it is done aside, and only an access(2), which holds no lock, waits
// for it. FUSE_NOTIFY_INC_EPOCH needs no lock, but would lift the mounts inside this one.
func (s *server) revokeWrong() {
	wrong, earlier, done := s.wrong, s.revoked, make(chan struct{})
	s.wrong, s.revoked = nil, done
	markMisnamed(wrong, 1)
	s.kernel.aside.Go(func() {
		<-earlier
		missed := s.revoke(slices.Clone(wrong))
		s.mu.Lock()
		markMisnamed(wrong, -1)
		s.mu.Unlock()
		close(done)
		for pause := time.Millisecond; len(missed) > 0; pause *= 2 {
			time.Sleep(pause)
			missed = s.revoke(missed)
		}
	})
}

func markMisnamed(all []lease, by int) {
	for _, l := range all {
		if l.node != nil {
			l.node.misnamed += by
		}
	}
}

// revoke returns the leases that the kernel did not know, and may still learn of from a lookup's answer.
func (s *server) revoke(all []lease) []lease {
	return slices.DeleteFunc(all, func(l lease) bool {
		young := l.young()
		return !errors.Is(s.kernel.forgetName(l.folder, l.name), unix.ENOENT) || !young
	})
}
