package namespace

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// OverlayHolderName is the name that [HoldOverlays] runs under.
const OverlayHolderName = "sharness-ai-overlay"

// HoldOverlays mounts overlays in a namespace of its own, and hands out copies of those mounts until its owner is gone.
func HoldOverlays(conn *wire.Conn, _ int) error {
	if os.Getpid() != 1 {
		return errNotFirst
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return refused("mounting fails in a new user namespace", err)
	}
	for {
		m, _, err := conn.Receive()
		if err != nil {
			return err
		}
		if m.Kind == wire.View {
			err = sendView(conn, m.Text)
		} else if err = mountOverlay(m.Text, string(m.Files["upper"]), string(m.Files["work"])); err == nil {
			err = conn.Send(wire.Message{Kind: wire.Built})
		}
		if err != nil {
			return fmt.Errorf("%q cannot be put under review: %w", m.Text, err)
		}
	}
}

func mountOverlay(folder, upper, work string) error {
	// By descriptor, no link is followed and no comma or colon in a name is an option.
	var names [3]string
	for i, path := range []string{folder, upper, work} {
		fd, err := beneath.Open(unix.AT_FDCWD, path)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		names[i] = fmt.Sprintf("/proc/self/fd/%d", fd)
	}
	var host unix.Statfs_t
	if err := unix.Statfs(names[0], &host); err != nil {
		return err
	}
	flags := unix.MS_NOSUID | unix.MS_NODEV | uintptr(host.Flags)&(unix.ST_NOEXEC|unix.ST_RDONLY)
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,index=off,metacopy=off", names[0], names[1], names[2])
	switch err := unix.Mount("review", names[0], "overlay", flags, options); {
	case errors.Is(err, unix.ENODEV):
		return errors.New("this kernel has no overlayfs; as root, run `modprobe overlay`")
	case errors.Is(err, unix.EINVAL):
		return errors.New("overlayfs refuses it: something is mounted beneath it, or its file system or that of SHarness's state cannot be a layer; " +
			"use a folder with no mount in it, and set XDG_STATE_HOME to a folder on ext4, XFS or Btrfs")
	case err != nil:
		return fmt.Errorf("mounting overlayfs fails: %w", err)
	}
	// If overlayfs cannot make its own folder in work, it mounts read-only and tells only the kernel's log.
	var view unix.Statfs_t
	if err := unix.Statfs(folder, &view); err != nil || view.Flags&^host.Flags&unix.ST_RDONLY == 0 {
		return err
	}
	return errors.New("overlayfs cannot write in SHarness's state folder; its disk may be full")
}

func sendView(conn *wire.Conn, folder string) error {
	top, err := beneath.Open(unix.AT_FDCWD, folder)
	if err != nil {
		return err
	}
	defer unix.Close(top)
	var stat unix.Statx_t
	if err := unix.Statx(top, "", unix.AT_EMPTY_PATH, 0, &stat); err != nil || stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0 {
		return errors.New("it was moved or removed while the session ran")
	}
	tree, err := unix.OpenTree(top, "", unix.AT_EMPTY_PATH|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	return conn.Send(wire.Message{Kind: wire.Built}, tree)
}

// attachViews covers the host's folders in this namespace, so that every mount
// that is then made from them, or from above them, shows the view.
func attachViews(conn *wire.Conn, s *spec.Spec) error {
	for _, folder := range s.Views {
		_, fds, err := conn.Receive()
		if err == nil {
			err = cover(folder, fds[0])
		}
		if err != nil {
			return fmt.Errorf("mount the view of %q: %w", folder, err)
		}
	}
	return nil
}

func cover(folder string, view int) error {
	defer unix.Close(view)
	target, err := beneath.Open(unix.AT_FDCWD, folder)
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(view, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}
