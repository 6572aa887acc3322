package birth

import (
	"slices"
	"sync/atomic"
	"syscall"
	"unsafe"
)

var (
	ownStreams = []uintptr{0, 1, 2}
	waiting    atomic.Pointer[Process]
)

// Usual returns the shape of most sandboxes with these files.
func Usual(files []uintptr) Shape { return Shape{Outlive: slices.ContainsFunc(files, IsTerminal)} }

// IsTerminal is also what a sandbox's real shape goes by, so that the usual one matches it.
func IsTerminal(fd uintptr) bool {
	var settings syscall.Termios
	_, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, fd, syscall.TCGETS, uintptr(unsafe.Pointer(&settings)))
	return errno == 0
}

// Prepare starts a process of the usual shape with this one's own streams, and keeps it for [Take].
// This one's timers fire late from then on.
func Prepare() {
	slackenAllTimers()
	discard(waiting.Swap(start(Usual(ownStreams), ownStreams)))
}

// Take returns the prepared process if it suits, and else a new one.
func Take(shape Shape, files []uintptr) *Process {
	if p := waiting.Load(); p != nil && p.Shape == shape && slices.Equal(files, ownStreams) && waiting.CompareAndSwap(p, nil) {
		return p
	}
	return start(shape, files)
}

// Discard ends the prepared process, unless it was taken.
func Discard() { discard(waiting.Swap(nil)) }

func discard(p *Process) {
	if p == nil {
		return
	}
	if p.Kill(); p.Err == nil {
		syscall.Close(p.Control)
	}
	<-p.Ended
}
