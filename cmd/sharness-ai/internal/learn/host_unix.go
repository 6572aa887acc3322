//go:build unix

package learn

import (
	"io/fs"
	"os"
	"syscall"
)

// canAccess reports whether the caller has an access to a path.
func canAccess(path string, mode access) bool { return syscall.Access(path, uint32(mode)) == nil }

// openPlain opens a file to read, and waits for no writer if it has become a FIFO.
func openPlain(open func(string, int, fs.FileMode) (*os.File, error), name string) (*os.File, error) {
	return open(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
}
