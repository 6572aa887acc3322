package notify

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
)

// Open returns an O_PATH descriptor for what the caller means by a path, relative
// to one of its descriptors or to AT_FDCWD. An empty path means that descriptor.
// The lookup has this process's rights, so the result must be checked.
func (c *Call) Open(dir int, path string, follow bool) (int, error) {
	task, err := c.Task()
	if err != nil {
		return -1, err
	}
	flags := unix.O_PATH | unix.O_CLOEXEC
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	if rest, ok := Own(path); ok {
		return unix.Openat(task, rest, flags, 0)
	}
	if strings.HasPrefix(path, "/") {
		return unix.Open(path, flags, 0)
	}
	start := "cwd"
	if dir != unix.AT_FDCWD {
		start = "fd/" + strconv.Itoa(dir)
	}
	from, err := unix.Openat(task, start, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return -1, unix.EBADF
	} else if err != nil || path == "" {
		return from, err
	}
	defer unix.Close(from)
	return unix.Openat(from, path, flags, 0)
}

// Own reports whether a path means something else to each process, and returns
// it relative to the process's folder in /proc.
func Own(path string) (string, bool) {
	for prefix, instead := range map[string]string{"/proc/self/": "./", "/proc/thread-self/": "./", "/dev/fd/": "fd/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			return instead + rest, true
		}
	}
	return "", false
}

// ReadFile returns the start of a file of the caller's folder in /proc.
func (c *Call) ReadFile(name string) (string, error) {
	task, err := c.Task()
	if err != nil {
		return "", err
	}
	return beneath.ReadFile(task, name, unix.PathMax)
}

// Field returns a number from a file of the caller's folder in /proc, such as
// "Umask" from "status".
func (c *Call) Field(file, key string, base int) (int, error) {
	text, err := c.ReadFile(file)
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, key+":"); ok {
			n, err := strconv.ParseInt(strings.TrimSpace(value), base, 32)
			return int(n), err
		}
	}
	return 0, cmp.Or(err, error(unix.ENOTTY))
}
