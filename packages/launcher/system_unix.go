//go:build unix

package launcher

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// forwarded are the signals that the launcher passes on to the command.
var forwarded = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP}

// awaitUse returns when a process has connected or sent to one of the listeners, or ctx has ended.
func awaitUse(ctx context.Context, listeners ...sandbox.Listener) error {
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return err
	}
	defer cancelled.Close()
	context.AfterFunc(ctx, func() { cancel.Close() })
	cancelFD := int32(cancelled.Fd())
	waiting := []unix.PollFd{{Fd: cancelFD, Events: unix.POLLIN}}
	for _, l := range listeners {
		waiting = append(waiting, unix.PollFd{Fd: int32(l.Socket.Fd()), Events: unix.POLLIN})
	}
	for {
		_, err := unix.Poll(waiting, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		// A FUSE device says POLLERR alone once it is unmounted, and a listener POLLHUP
		// when its sandbox ends. Neither is a use.
		waiting = slices.DeleteFunc(waiting, func(p unix.PollFd) bool {
			return p.Revents == unix.POLLERR || p.Revents&unix.POLLHUP != 0 && p.Fd != cancelFD
		})
		if err != nil || slices.ContainsFunc(waiting, func(p unix.PollFd) bool { return p.Revents != 0 }) {
			return err
		}
	}
}
