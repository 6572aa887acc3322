package mount

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// server turns the kernel's requests into calls of a tree.
type server struct {
	fuse.RawFileSystem // answers ENOSYS
	nodes
	leases // guarded by the mutex of nodes
	chores
	ctx      context.Context
	tree     Tree
	kernel   *device
	uid, gid uint32
}

// Serve shows root, a path of tree, until the mount is gone or ctx ends. It closes the device.
func Serve(ctx context.Context, m *startup.Mount, tree Tree, root string) (err error) {
	s := &server{RawFileSystem: fuse.NewDefaultRawFileSystem(), ctx: ctx, tree: tree, uid: uint32(os.Geteuid()), gid: uint32(os.Getegid())}
	s.init(root, m.Known)
	s.kernel, err = newDevice(m.Device, s, m.Git == nil) // rows may wait for the person
	if m.Device.Close(); err != nil {
		return err
	}
	if lender, ok := tree.(Lender); ok {
		s.startLending(lender)
	}
	done := make(chan error, 1)
	go func() { done <- s.kernel.serve() }()
	select {
	case err = <-done:
		s.releaseAll()
		s.stopLending()
	case <-ctx.Done():
		s.stopRevoking()
	}
	return err
}

// request is a context that ends when the kernel interrupts the call.
type request struct {
	context.Context
	interrupted <-chan struct{}
}

func (r request) Done() <-chan struct{} { return r.interrupted }

func (r request) Err() error {
	if closed(r.interrupted) {
		return context.Canceled
	}
	return nil
}

func during(interrupted <-chan struct{}) context.Context {
	return request{context.Background(), interrupted}
}

func status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok && errno != unix.ENOSYS { // which the kernel would remember
		return fuse.Status(errno)
	}
	return fuse.EIO
}
