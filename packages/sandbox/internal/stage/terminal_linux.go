package stage

import "golang.org/x/sys/unix"

// terminal is a new pty that controls the session which pid 1 leads. The
// command never holds the caller's own.
type terminal struct{ master, slave int }

func openTerminal() (*terminal, error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Open("/dev/ptmx", flags, 0)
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
	return &terminal{master: master, slave: int(slave)}, unix.IoctlSetInt(int(slave), unix.TIOCSCTTY, 0)
}
