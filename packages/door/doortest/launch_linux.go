package doortest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// Launch serves d under a configuration of the test's own. stop ends the node and
// returns its error; it may be called again.
func Launch(t testing.TB, d door.Door, cfg startup.Config, events startup.Events) (link *startup.Link, stop func() error) {
	t.Helper()
	link, given, err := startup.NewLink(cfg, events)
	must(t, err)
	// The node gets descriptors of its own, as a process would.
	dup := func(f *os.File) *os.File {
		fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		must(t, err)
		return os.NewFile(uintptr(fd), f.Name())
	}
	files := startup.Files{Stdin: dup(given.Stdin), Stdout: dup(given.Stdout), Sockets: dup(given.Sockets)}
	must(t, given.Close())
	served := make(chan error, 1)
	go func() { served <- errors.Join(d.Serve(files), files.Close()) }()
	return link, sync.OnceValue(func() error { return errors.Join(link.Close(), <-served) })
}
