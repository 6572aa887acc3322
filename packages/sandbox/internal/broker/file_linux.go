package broker

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// file is what a descriptor of this process stands for.
type file struct {
	id fileID
	// handle is a path that leads to this very file, and on through no link.
	handle string
	// path is its real path on the host, or "" if it has none.
	path string
	// nameless says that only a descriptor can reach it.
	nameless bool
}

func describe(fd int) (f file, err error) {
	var stat, there unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return f, err
	}
	f.id, f.handle = fileID{stat.Dev, stat.Ino}, "/proc/self/fd/"+strconv.Itoa(fd)
	for range 3 { // it may be renamed between the two looks
		name, err := os.Readlink(f.handle)
		if err != nil {
			return f, err
		}
		f.nameless = strings.HasPrefix(name, "pipe:") || strings.HasPrefix(name, "socket:") || stat.Nlink == 0 && strings.HasSuffix(name, " (deleted)")
		// A file of another mount namespace reports the path that it has there.
		if strings.HasPrefix(name, "/") && unix.Lstat(name, &there) == nil && f.id == (fileID{there.Dev, there.Ino}) {
			f.path = name
			break
		}
	}
	return f, nil
}

// target opens the file that a call is about.
type target func(*notify.Call) (int, error)

// byDescriptor is for a call whose first argument is an open file.
func byDescriptor(c *notify.Call) (int, error) {
	if c.Int(0) < 0 {
		return -1, unix.EBADF
	}
	return c.Open(c.Int(0), "", true)
}

func open(c *notify.Call, dir int, pathAt uint64, flags int) (int, error) {
	if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return -1, unix.EINVAL
	}
	path, err := c.String(pathAt)
	if err != nil {
		return -1, err
	} else if path == "" && flags&unix.AT_EMPTY_PATH == 0 {
		return -1, unix.ENOENT
	}
	return c.Open(dir, path, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
}

// byPath is for a call whose first argument is a path.
func byPath(c *notify.Call) (int, error) { return open(c, unix.AT_FDCWD, c.Arg(0), 0) }

// byLink is for the same, where a link is not followed.
func byLink(c *notify.Call) (int, error) {
	return open(c, unix.AT_FDCWD, c.Arg(0), unix.AT_SYMLINK_NOFOLLOW)
}

// at is for a call that starts with a folder and a path. Its flags are the given
// argument, and 0 means that it has none.
func at(flagsArgument int) target {
	return func(c *notify.Call) (int, error) {
		flags := 0
		if flagsArgument > 0 {
			flags = c.Int(flagsArgument)
		}
		return open(c, c.Int(0), c.Arg(1), flags)
	}
}

// orDescriptor is for a call in which a null path means the descriptor before it.
func orDescriptor(otherwise target) target {
	return func(c *notify.Call) (int, error) {
		if c.Arg(1) == 0 {
			return byDescriptor(c)
		}
		return otherwise(c)
	}
}

// change makes a change to a file, if the app may write there.
func (b *Broker) change(find target, act action) notify.Handler {
	return func(c *notify.Call) (int, error) {
		fd, err := find(c)
		if err != nil {
			return 0, err
		}
		defer unix.Close(fd)
		f, err := describe(fd)
		if err != nil {
			return 0, err
		} else if !f.nameless && !b.granted(f.path, spec.Write) {
			return 0, unix.EACCES
		}
		return 0, act(c, f.handle)
	}
}
