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
	for _, l := range wrong {
		if l.node != nil {
			l.node.misnamed = true
		}
	}
	s.kernel.aside.Go(func() {
		<-earlier
		missed := s.revoke(wrong)
		close(done)
		for pause := time.Millisecond; len(missed) > 0; pause *= 2 {
			time.Sleep(pause)
			missed = s.revoke(missed)
		}
	})
}

// stopRevoking comes before the process ends. No signal ends the wait for a folder's lock, so
// a thread in it would keep the device open, and the lock's holder waiting for an answer, for good.
func (s *server) stopRevoking() { s.revoking.Lock() }

// revoke returns the leases that the kernel did not know, and may still learn of from a lookup's answer.
func (s *server) revoke(all []lease) []lease {
	s.revoking.Lock()
	defer s.revoking.Unlock()
	return slices.DeleteFunc(all, func(l lease) bool {
		young := l.young()
		return !errors.Is(s.kernel.forgetName(l.folder, l.name), unix.ENOENT) || !young
	})
}
