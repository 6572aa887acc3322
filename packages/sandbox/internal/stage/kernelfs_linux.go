package stage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func (r *root) addProc(m spec.Mount) error {
	fd, err := newFilesystem("proc", unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC)
	if err != nil {
		// A container that masks parts of its own /proc forbids a new one.
		return namespaceError{fmt.Errorf("a private /proc cannot be mounted: %w", err)}
	}
	if err := r.attach(fd, m); err != nil || os.Getuid() != 0 || r.spec.UID != 0 {
		return err
	}
	// The machine's settings in /proc answer to uid 0, even without capabilities.
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err == nil || entry.Type() == fs.ModeSymlink {
			continue
		}
		path := m.Path + "/" + entry.Name()
		if err := r.bind(r.fd, spec.Mount{Path: path, Source: "." + path}); err != nil {
			return err
		}
	}
	return nil
}

// addDev fills a folder of the root with the devices that reach nothing of the
// host's, and terminals of the sandbox's own.
func (r *root) addDev(m spec.Mount) error {
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		device := spec.Mount{Path: m.Path + "/" + name, Source: "/dev/" + name, Rights: spec.Device, Create: true}
		if err := r.bind(unix.AT_FDCWD, device); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	terminals, err := unix.FcntlInt(uintptr(r.terminals), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := r.attach(terminals, spec.Mount{Path: m.Path + "/pts", Dir: true, Create: true}); err != nil {
		return err
	}
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd",
		"stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2",
	} {
		if err := unix.Symlinkat(target, r.fd, "."+m.Path+"/"+name); err != nil {
			return err
		}
	}
	return nil
}
