package stage

import (
	"errors"

	"golang.org/x/sys/unix"
)

var errHomeInUse = errors.New("the private home is in use in the other mode")

// claimHome marks a private home as used in one mode, for as long as this process lives.
// Each mode has a read lock on a byte of its own, and looks for one on the other's.
// A folder that cannot be locked is used all the same.
func claimHome(dir string, bare bool) error {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0) // never closed
	if err != nil {
		return nil //nolint:nilerr // furnishing it opens it again, or says what is wrong
	}
	own, other := unix.Flock_t{Type: unix.F_RDLCK, Len: 1}, unix.Flock_t{Type: unix.F_WRLCK, Start: 1, Len: 1}
	if bare {
		own.Start, other.Start = other.Start, own.Start
	}
	if unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &own) == nil && unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK {
		unix.Close(fd)
		return errHomeInUse
	}
	return nil
}
