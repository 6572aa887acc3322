package namespace

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// scratchPart is where the one tmpfs is mounted while the root is built.
const scratchPart = ".scratch"

// scratch is the tmpfs that the private folders share under a cap on memory, so that
// they hold no more than the cap together.
type scratch struct {
	fd, folders int
}

func (r *root) addScratch(m spec.Mount) error {
	if r.spec.ScratchMB == 0 {
		fd, err := newFilesystem("tmpfs", attributes(m.Rights), "mode", "1777")
		if err != nil {
			return err
		}
		return r.attach(fd, m)
	}
	if r.scratch.folders == 0 {
		if err := r.mountScratch(); err != nil {
			return err
		}
	}
	r.scratch.folders++
	m.Source = strconv.Itoa(r.scratch.folders)
	if err := errors.Join(unix.Mkdirat(r.scratch.fd, m.Source, 0), unix.Fchmodat(r.scratch.fd, m.Source, 0o1777, 0)); err != nil {
		return err
	}
	return r.bind(r.scratch.fd, m)
}

// mountScratch attaches the tmpfs, since before Linux 6.15 open_tree clones no detached mount.
func (r *root) mountScratch() (err error) {
	// An empty file takes about 1 KiB of the kernel's memory, and none of the size.
	size, inodes := strconv.FormatInt(r.spec.ScratchMB, 10)+"m", strconv.FormatInt(r.spec.ScratchMB, 10)+"k"
	if r.scratch.fd, err = newFilesystem("tmpfs", 0, "mode", "0700", "size", size, "nr_inodes", inodes); err != nil {
		return err
	}
	if err := unix.Mkdirat(r.fd, scratchPart, 0o700); err != nil {
		return err
	}
	r.parts = append(r.parts, scratchPart)
	return unix.MoveMount(r.scratch.fd, "", r.fd, scratchPart, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// hideScratch leaves only the folders' own mounts.
func (r *root) hideScratch() error {
	if r.scratch.folders == 0 {
		return nil
	}
	defer unix.Close(r.scratch.fd)
	if err := unix.Fchdir(r.fd); err != nil {
		return err
	}
	return unix.Unmount(scratchPart, unix.MNT_DETACH)
}
