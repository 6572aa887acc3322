package namespace

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/fuseinit"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// FUSEDevice is opened here because the kernel mounts it only in the user
// namespace that opened it.
const FUSEDevice = "/dev/fuse"

func (r *root) addServed(m spec.Mount) error {
	device, err := unix.Open(FUSEDevice, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("%w: %w", spec.ErrNoFUSE, err)
	}
	mode := "100000"
	if m.Dir {
		mode = "40000"
	}
	tree, err := newFilesystem("fuse", attributes(m.KernelRights()), "source", "sharness", "fd", strconv.Itoa(device),
		"rootmode", mode, "user_id", strconv.Itoa(os.Geteuid()), "group_id", strconv.Itoa(os.Getegid()))
	if err != nil {
		return fmt.Errorf("%w: %w", spec.ErrNoFUSE, err)
	}
	p, err := fuseinit.Start(device, m.Dir, r.spec.KnownIn(m))
	if err != nil {
		return fmt.Errorf("%w: %w", spec.ErrNoFUSE, err)
	}
	r.served = append(r.served, p)
	return r.attach(tree, m)
}

// handOverDevices gives the owner the only copy of each device. When that is closed,
// every call on the mount fails.
func (r *root) handOverDevices(conn *wire.Conn) error {
	for _, p := range r.served {
		device, err := p.Stop()
		if err == nil {
			err = errors.Join(conn.Send(wire.Message{Kind: wire.Device}, device), unix.Close(device))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
