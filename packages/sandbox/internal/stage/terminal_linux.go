package stage

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/terminal"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// PTY is a new terminal that controls the session which the supervisor leads. The
// command never holds the caller's own.
type PTY struct{ master, slave int }

// TerminalRestorer returns a function for when this process ends. If the owner was killed,
// that restores the caller's terminal, which the owner had made raw.
func TerminalRestorer(s *spec.Spec, owner *wire.Conn) func() {
	stream := slices.Index(s.Terminal[:], true)
	if stream < 0 {
		return func() {}
	}
	restore := terminal.Restorer(stream)
	return func() {
		if owner.PeerGone() {
			restore()
		}
	}
}

// OpenPTY returns nil if no stream is a terminal. It must run before the
// helper starts, since a process gets its controlling terminal when it is forked.
func OpenPTY(s *spec.Spec, dir int, ptmx string) (*PTY, error) {
	if s.Terminal == [3]bool{} {
		return nil, nil
	}
	t, err := openTerminal(dir, ptmx)
	if err != nil {
		return nil, fmt.Errorf("open a terminal: %w", err)
	}
	return t, nil
}

func openTerminal(dir int, ptmx string) (*PTY, error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Openat(dir, ptmx, flags, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return nil, err
	}
	slave, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		return nil, errno
	}
	return &PTY{master: master, slave: int(slave)}, unix.IoctlSetInt(int(slave), unix.TIOCSCTTY, 0)
}
