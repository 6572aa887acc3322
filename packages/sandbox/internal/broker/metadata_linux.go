package broker

import (
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

const maxAttribute = 64 << 10 // XATTR_SIZE_MAX

// action does to a path what a call asks for. The functions that return one take
// the position of the first argument that it needs.
type action func(c *notify.Call, path string) error

func (b *Broker) metadataCalls() map[int]notify.Handler {
	return map[int]notify.Handler{
		unix.SYS_FCHMOD:       b.change(byDescriptor, chmod(1)),
		unix.SYS_FCHMODAT:     b.change(at(0), chmod(2)),
		unix.SYS_FCHMODAT2:    b.change(at(3), chmod(2)),
		unix.SYS_FCHOWN:       b.change(byDescriptor, chown(1)),
		unix.SYS_FCHOWNAT:     b.change(at(4), chown(2)),
		unix.SYS_UTIMENSAT:    b.change(orDescriptor(at(3)), setTimes(2, nanoseconds)),
		unix.SYS_SETXATTR:     b.change(byPath, setAttribute),
		unix.SYS_LSETXATTR:    b.change(byLink, setAttribute),
		unix.SYS_FSETXATTR:    b.change(byDescriptor, setAttribute),
		unix.SYS_REMOVEXATTR:  b.change(byPath, removeAttribute),
		unix.SYS_LREMOVEXATTR: b.change(byLink, removeAttribute),
		unix.SYS_FREMOVEXATTR: b.change(byDescriptor, removeAttribute),
		unix.SYS_TRUNCATE:     b.change(byPath, truncate),
	}
}

func chmod(i int) action {
	return func(c *notify.Call, path string) error { return unix.Chmod(path, uint32(c.Arg(i))) }
}

func chown(i int) action {
	return func(c *notify.Call, path string) error { return unix.Chown(path, c.Int(i), c.Int(i+1)) }
}

func truncate(c *notify.Call, path string) error { return unix.Truncate(path, int64(c.Arg(1))) }

// timeForm is how a call writes a time: seconds, and then a fraction in this many
// nanoseconds, unless it is 0.
type timeForm int64

const nanoseconds timeForm = 1

func setTimes(i int, form timeForm) action {
	return func(c *notify.Call, path string) error {
		if c.Arg(i) == 0 { // now
			return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, 0)
		}
		size := 16
		if form == 0 {
			size = 8
		}
		data, err := c.Read(c.Arg(i), 2*size)
		if err != nil {
			return err
		}
		times := make([]unix.Timespec, 2)
		for n := range times {
			times[n].Sec = int64(binary.NativeEndian.Uint64(data[n*size:]))
			if form != 0 {
				times[n].Nsec = int64(binary.NativeEndian.Uint64(data[n*size+8:])) * int64(form)
			}
		}
		return unix.UtimesNanoAt(unix.AT_FDCWD, path, times, 0)
	}
}

func setAttribute(c *notify.Call, path string) error {
	name, err := c.String(c.Arg(1))
	if err != nil {
		return err
	} else if c.Arg(3) > maxAttribute {
		return unix.E2BIG
	}
	value, err := c.Read(c.Arg(2), int(c.Arg(3)))
	if err != nil {
		return err
	}
	return unix.Setxattr(path, name, value, c.Int(4))
}

func removeAttribute(c *notify.Call, path string) error {
	name, err := c.String(c.Arg(1))
	if err != nil {
		return err
	}
	return unix.Removexattr(path, name)
}
