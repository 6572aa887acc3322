package mount

import (
	"context"
	"errors"
	"os"
	"path"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Folder reaches the files beneath a real folder, and follows no link. It has the
// half of a [Tree] that only looks.
type Folder struct{ fd int }

// OpenFolder opens a real path.
func OpenFolder(real string) (Folder, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, real, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	return Folder{fd}, err
}

// Close lets go of the folder.
func (f Folder) Close() { unix.Close(f.fd) }

func (f Folder) open(p string, flags int) (int, error) {
	return unix.Openat2(f.fd, p, &unix.OpenHow{Flags: uint64(flags | unix.O_NOFOLLOW | unix.O_CLOEXEC), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS})
}

// at calls use with a descriptor that stands for p, even if that is a link.
func (f Folder) at(p string, use func(fd int) error) error {
	fd, err := f.open(p, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return use(fd)
}

// Stat describes p itself.
func (f Folder) Stat(p string) (stat syscall.Stat_t, err error) {
	err = f.at(p, func(fd int) error { return syscall.Fstat(fd, &stat) })
	return stat, err
}

// Statfs describes the file system that p is on.
func (f Folder) Statfs(p string) (stat syscall.Statfs_t, err error) {
	err = f.at(p, func(fd int) error { return syscall.Fstatfs(fd, &stat) })
	return stat, err
}

// Access is access(2).
func (f Folder) Access(p string, mask uint32) error {
	if mask&unix.X_OK != 0 { // the door's own mounts run nothing, so the mode decides
		if stat, err := f.Stat(p); err != nil {
			return err
		} else if stat.Mode&0o111 == 0 {
			return unix.EACCES
		}
	}
	return f.at(path.Dir(p), func(dir int) error {
		return unix.Faccessat2(dir, path.Base(p), mask&^unix.X_OK, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Readlink returns a link's text. The kernel follows it in the caller's own sandbox.
func (f Folder) Readlink(p string) (target string, err error) {
	err = f.at(p, func(fd int) error {
		text := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(fd, "", text)
		target = string(text[:max(n, 0)])
		return err
	})
	return target, err
}

// List returns a folder's entries, with "." and "..".
func (f Folder) List(p string) (entries []fuse.DirEntry, _ error) {
	fd, err := f.open(p, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for buffer := make([]byte, 8<<10); ; {
		n, err := unix.Getdents(fd, buffer)
		if n <= 0 {
			return entries, err
		}
		for rest := buffer[:n]; len(rest) > 0; {
			var entry fuse.DirEntry
			rest = rest[entry.Parse(rest):]
			entries = append(entries, entry)
		}
	}
}

// OpenReal opens a regular file to read.
func (f Folder) OpenReal(p string) (*Real, error) {
	fd, err := f.open(p, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	file := &Real{os.NewFile(uintptr(fd), p)}
	if stat, err := file.Stat(); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		file.Close()
		return nil, errors.Join(err, unix.ESTALE) // it was one when the kernel looked
	}
	return file, nil
}

// HasWriter reports whether a program has p open for writing, by asking for a read lease.
// Of another user's file it cannot tell.
func (f Folder) HasWriter(p string) bool {
	file, err := f.OpenReal(p)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}

// Real is a [File] of the host, open to read.
type Real struct{ *os.File }

// Write fails, since every change is a request of the door.
func (*Real) Write(context.Context, []byte, int64, bool) error { return unix.EBADF }

// Truncate fails, as ftruncate(2) does on a file that is not open to write.
func (*Real) Truncate(context.Context, int64) error { return unix.EINVAL }

// Flush is fsync(2), or nothing.
func (r *Real) Flush(_ context.Context, durable bool) error {
	if !durable {
		return nil
	}
	return r.Sync()
}

// Stat is fstat(2).
func (r *Real) Stat() (stat syscall.Stat_t, err error) {
	err = syscall.Fstat(int(r.Fd()), &stat)
	return stat, err
}

// Release closes the file.
func (r *Real) Release(context.Context) { r.Close() }
