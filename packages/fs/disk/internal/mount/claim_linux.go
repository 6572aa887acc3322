package mount

import (
	"errors"
	"hash/fnv"
	"path"

	"golang.org/x/sys/unix"
)

// Claim is a hold on a name that every mount and door of the real folder sees, and that ends with
// its process. A lock on the file would not do, since each change replaces the file.
//
// It is made of F_OFD_SETLK read locks on the folder, at an offset hashed from the name, since a folder
// cannot have a write lock. Each claimant sets its own first and then looks for another's, so of
// two at once at least one gives way.
type Claim struct {
	fd     int
	offset int64
}

// LockMode is how a [Claim] is held.
type LockMode uint8

// The strengths. Every holder locks the claim's first byte, and an exclusive one also the second.
const (
	Free LockMode = iota
	Shared
	Exclusive
)

// Purpose keeps apart the claims on one name.
type Purpose byte

// The purposes.
const (
	ToLock Purpose = iota
	ToCreate
)

// Claim returns a free claim on p. If p is itself a mount, its folder here is not the
// host's, but then it is never replaced, and so it bears the claim itself.
func (f Folder) Claim(p string, purpose Purpose) (*Claim, error) {
	bearer := path.Dir(p)
	if f.isMount(p) {
		bearer = p
	}
	fd, err := f.open(bearer, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	hash := fnv.New64a()
	hash.Write(append([]byte(path.Base(p)), byte(purpose)))
	return &Claim{fd: fd, offset: int64(hash.Sum64()>>3<<1 | 1<<62)}, nil
}

func (f Folder) isMount(p string) bool {
	var stat unix.Statx_t
	err := f.at(p, func(fd int) error { return unix.Statx(fd, "", unix.AT_EMPTY_PATH, 0, &stat) })
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

// Change goes from one strength to another. It gives EAGAIN, and stays as it was, if another holder is in the way.
func (c *Claim) Change(from, to LockMode) error {
	err := c.mark(to)
	if err == nil && to > from && c.Blocked(to) {
		err = unix.EAGAIN
	}
	if err != nil {
		return errors.Join(err, c.mark(from))
	}
	return nil
}

func (c *Claim) mark(s LockMode) error {
	for i := range Exclusive {
		lock := unix.Flock_t{Type: unix.F_UNLCK, Start: c.offset + int64(i), Len: 1}
		if i < s {
			lock.Type = unix.F_RDLCK
		}
		if err := unix.FcntlFlock(uintptr(c.fd), unix.F_OFD_SETLK, &lock); err != nil {
			return err
		}
	}
	return nil
}

// Blocked reports whether another holder is in the way of this strength.
func (c *Claim) Blocked(s LockMode) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: c.offset + int64(Exclusive-s), Len: 1}
	return unix.FcntlFlock(uintptr(c.fd), unix.F_OFD_GETLK, &lock) != nil || lock.Type != unix.F_UNLCK
}

// Close ends the claim, which may be nil.
func (c *Claim) Close() {
	if c != nil {
		unix.Close(c.fd)
	}
}
