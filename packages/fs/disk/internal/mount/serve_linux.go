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
	locks    locks
	ctx      context.Context
	tree     Tree
	uid, gid uint32
}

// Serve shows root, a path of tree, until the mount is gone or ctx ends. It closes the device.
func Serve(ctx context.Context, m *startup.Mount, tree Tree, root string) error {
	s := &server{RawFileSystem: fuse.NewDefaultRawFileSystem(), ctx: ctx, tree: tree, uid: uint32(os.Geteuid()), gid: uint32(os.Getegid())}
	s.locks.held = map[lockKey]*holder{}
	s.init(root, m.Known)
	kernel, err := newDevice(m.Device, s)
	m.Device.Close()
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- kernel.serve() }()
	select {
	case err = <-done:
		s.releaseAll()
	case <-ctx.Done():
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
	select {
	case <-r.interrupted:
		return context.Canceled
	default:
		return nil
	}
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
