package doortest

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// inherit gives the node descriptors of its own, as starting a process would.
func inherit(given startup.Files) (startup.Files, error) {
	var errs []error
	dup := func(f *os.File) *os.File {
		fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		errs = append(errs, err)
		return os.NewFile(uintptr(fd), f.Name())
	}
	files := startup.Files{Stdin: dup(given.Stdin), Stdout: dup(given.Stdout), Sockets: dup(given.Sockets)}
	return files, errors.Join(append(errs, given.Close())...)
}
