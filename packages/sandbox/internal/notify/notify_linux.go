// Package notify answers the system calls that a seccomp filter hands to its
// listener. See seccomp_unotify(2).
package notify

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Proceed, as a handler's error, lets the kernel run the call as it was made. The
// caller can change its memory and its descriptors first, so that is safe only
// when the registers alone make the call harmless. After a handler has read
// memory, Proceed is a refusal.
var Proceed = errors.New("proceed") //nolint:staticcheck // a verdict, as fs.SkipDir is

// Unjudged lets the call run whatever the handler has read. It is for a handler
// that holds no rule, and leaves every check to the kernel.
var Unjudged = errors.New("unjudged") //nolint:staticcheck // a verdict

// Handler returns a call's result. An error that is no errno becomes EPERM.
type Handler func(*Call) (int, error)

// maxBusy bounds the calls in hand. One that blocks keeps a thread of this
// process, even after its caller has been killed.
const maxBusy = 2048

// request is struct seccomp_notif.
type request struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

func ioctl[T any](fd int, command uintptr, argument *T) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), command, uintptr(unsafe.Pointer(argument)))
		runtime.KeepAlive(argument)
		switch errno {
		case 0:
			return int(result), nil
		case unix.EINTR:
		default:
			return -1, errno
		}
	}
}

// Serve answers each call in a goroutine of its own, so that one that blocks
// holds up no other. It returns when no process has the filter any more.
func Serve(listener int, handlers map[int]Handler) {
	busy := make(chan struct{}, maxBusy)
	for {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); err != nil {
			continue // interrupted
		}
		if waiting[0].Revents&unix.POLLIN == 0 && waiting[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return
		}
		c := &Call{listener: listener, task: -1, memory: -1}
		if _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.request); err != nil {
			continue // the caller was interrupted
		}
		select {
		case busy <- struct{}{}:
			go func() {
				c.answer(handlers[int(c.number)])
				<-busy
			}()
		default:
			c.answer(func(*Call) (int, error) { return 0, unix.EAGAIN })
		}
	}
}

func (c *Call) answer(handle Handler) {
	value, err := 0, error(unix.ENOSYS)
	if handle != nil {
		value, err = handle(c)
	}
	r := response{id: c.id}
	switch errno, isErrno := errors.AsType[unix.Errno](err); {
	case err == nil:
		r.value = int64(value)
	case errors.Is(err, Proceed) && c.memory < 0, errors.Is(err, Unjudged):
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case isErrno:
		r.errno = -int32(errno)
	default:
		r.errno = -int32(unix.EPERM)
	}
	_, _ = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &r) // fails if the caller is gone
	c.close()
}
