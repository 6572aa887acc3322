package namespace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func newProc() (int, error) {
	fd, err := newFilesystem("proc", unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC)
	if err != nil { // a container that masks parts of its own /proc forbids a new one
		return -1, refused("a private /proc cannot be mounted", err)
	}
	return fd, nil
}

func (r *root) addProc(m spec.Mount) error {
	fd, err := newProc()
	if err != nil {
		return err
	}
	if err := r.attach(fd, m); err != nil || os.Getuid() != 0 || r.spec.UID != 0 {
		return err
	}
	return r.closeSettings(m.Path)
}

// closeSettings makes all of /proc read-only but the processes' own folders. The machine's
// settings there, and their modes, answer to uid 0 even without capabilities.
func (r *root) closeSettings(path string) error {
	fd, err := unix.Openat(r.fd, "."+path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	proc := os.NewFile(uintptr(fd), path)
	defer proc.Close()
	entries, err := proc.ReadDir(-1)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.Trim(name, "0123456789") != "" && entry.Type() != fs.ModeSymlink {
			if err := r.bind(fd, spec.Mount{Path: path + "/" + name, Source: name}); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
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
