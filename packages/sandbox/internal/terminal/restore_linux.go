package terminal

import "golang.org/x/sys/unix"

// Restorer is for a process that outlives the one with the [Relay]. It notes the
// settings of the caller's terminal before the relay starts, and returns a function
// that puts them back. That does nothing once a shell has set the terminal itself.
func Restorer(fd int) func() {
	before, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return func() {
		now, failure := unix.IoctlGetTermios(fd, unix.TCGETS)
		if err == nil && failure == nil && (*now == raw(*before, false) || *now == raw(*before, true)) {
			_ = unix.IoctlSetTermios(fd, unix.TCSETS, before) // fails only once it has hung up
		}
	}
}
