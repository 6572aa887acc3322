package stage

import (
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Mode is the byte of a private home's folder on which a back end holds a read lock.
type Mode int64

// The modes. Where one needs a mount point in the home, the other needs a link.
const (
	WithMounts Mode = 0
	WithLinks  Mode = 1
)

// ClaimHome marks a private home as used in one mode, for as long as this process lives, and
// fails if it is used in the other. A folder that cannot be locked is used all the same.
func ClaimHome(dir string, mode Mode) error {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0) // never closed
	if err != nil {
		return nil //nolint:nilerr // writing its files opens it again, or says what is wrong
	}
	own := unix.Flock_t{Type: unix.F_RDLCK, Start: int64(mode), Len: 1}
	other := unix.Flock_t{Type: unix.F_WRLCK, Start: 1 - int64(mode), Len: 1}
	if unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &own) == nil && unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK {
		unix.Close(fd)
		return spec.ErrHomeInUse
	}
	return nil
}
