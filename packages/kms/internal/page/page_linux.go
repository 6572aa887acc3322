package page

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// New moves value into a page: it wipes the original.
func New(value []byte) (*Page, error) { return create(value, true) }

func create(value []byte, trySecret bool) (p *Page, err error) {
	defer clear(value)
	p = &Page{size: len(value)}
	length := (max(len(value), 1) + os.Getpagesize() - 1) &^ (os.Getpagesize() - 1)
	fd := -1
	if trySecret {
		fd, err = unix.MemfdSecret(unix.O_CLOEXEC)
	}
	// A filter of a container's may answer EPERM for a call that it does not know.
	p.secret = trySecret && !errors.Is(err, unix.ENOSYS) && !errors.Is(err, unix.EPERM)
	if !p.secret {
		p.mapping, err = locked(length)
	} else if err == nil {
		p.mapping, err = secret(fd, length)
	}
	if err != nil {
		return nil, fmt.Errorf("lock a page of memory, within `ulimit -l`: %w", err)
	}
	copy(p.mapping, value)
	return p, nil
}

func secret(fd, length int) ([]byte, error) {
	defer unix.Close(fd)
	if err := unix.Ftruncate(fd, int64(length)); err != nil {
		return nil, err
	}
	return unix.Mmap(fd, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func locked(length int) ([]byte, error) {
	mapping, err := unix.Mmap(-1, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Mlock(mapping), unix.Madvise(mapping, unix.MADV_DONTDUMP)); err != nil {
		unmap(mapping)
		return nil, err
	}
	return mapping, nil
}

func unmap(mapping []byte) { _ = unix.Munmap(mapping) } // fails only for what was never mapped

// SetNonDumpable clears PR_SET_DUMPABLE, which denies ptrace(2) and core dumps of this whole process.
func SetNonDumpable() error {
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
}

// Dumpable reports whether another process of the same user could read this one's memory.
func Dumpable() bool {
	state, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)
	return err != nil || state == 1
}
