package terminal

import (
	"time"

	"golang.org/x/sys/unix"
)

// awaitDemand is for a command whose standard input is not the terminal, but
// which may still read /dev/tty. Until it seems to, the keyboard is left to the
// rest of its pipeline. It seems to when it changes its terminal's settings, as
// pagers and password prompts do, or when it is last in the pipeline and no one
// else takes what was typed. The result is false if the relay closes first.
func (r *Relay) awaitDemand() bool {
	const pause = 100 * time.Millisecond
	for unread := 0; unread < 3 && r.settings() == r.initial; {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(r.wake), Events: unix.POLLIN}}, int(pause.Milliseconds())); n > 0 {
			return false
		}
		if n, _ := unix.IoctlGetUint32(r.out, unix.TIOCINQ); n > 0 && r.last && foreground(r.out) {
			unread++
		} else {
			unread = 0
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onDemand = false
	return true
}

// settings returns the inner terminal's, or none once it is closed.
func (r *Relay) settings() (settings unix.Termios) {
	raw, _ := r.master.SyscallConn() // fails only for a nil file
	_ = raw.Control(func(fd uintptr) {
		if now, err := unix.IoctlGetTermios(int(fd), unix.TCGETS); err == nil {
			settings = *now
		}
	})
	return settings
}
