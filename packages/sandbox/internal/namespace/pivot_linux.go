package namespace

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// refused names a step that the host does not allow in a user namespace.
func refused(step string, err error) error {
	return fmt.Errorf("%w: %s: %w", spec.ErrNoNamespaces, step, err)
}

// tryMounts makes the mounts that a host may refuse, and undoes them. Until the plan comes this
// namespace still receives the host's mounts, since binding a path can trigger an automount.
func tryMounts(s *spec.Spec) error {
	host, err := beneath.Open(unix.AT_FDCWD, "/")
	if err != nil {
		return err
	}
	defer unix.Close(host)
	root, err := mountRoot(unix.MS_SLAVE)
	if err != nil {
		return err
	}
	defer unix.Close(root)
	if s.HasProc {
		proc, err := newProc()
		if err != nil {
			return err
		}
		unix.Close(proc)
	}
	if err := pivot(root); err != nil {
		return err
	}
	if err := pivot(host); err != nil {
		return err
	}
	return detachOldRoot()
}

// mountRoot mounts an empty tmpfs on "/". Paths from "/" do not enter such a mount, so the host stays in view.
func mountRoot(propagation uintptr) (int, error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|propagation, ""); err != nil {
		return -1, refused("mounting fails in a new user namespace", err)
	}
	fd, err := newFilesystem("tmpfs", unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC, "mode", "0755")
	if err == nil {
		err = unix.MoveMount(fd, "", unix.AT_FDCWD, "/", unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err != nil {
		return -1, refused("a private root cannot be mounted", err)
	}
	return fd, nil
}

// pivot makes a mount the root and the working directory, and leaves the old root mounted on top of it.
func pivot(mount int) error {
	if err := unix.Fchdir(mount); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return refused("pivot_root fails", err)
	}
	return nil
}

func detachOldRoot() error {
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("detach the old root: %w", err)
	}
	return unix.Chdir("/")
}
