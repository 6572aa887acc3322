package beneath

import (
	"errors"

	"golang.org/x/sys/unix"
)

// SealName is the file that keeps a sealed folder from being empty.
const SealName = ".sharness-mount-point"

// OpenToSeal opens a folder through no link, so that it can be locked.
func OpenToSeal(name string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// Seal makes a folder one that `rm -rf` cannot remove: it has a file, and cannot be
// written. The descriptor holds a shared lock, which tells [Unseal] that it is in use.
func Seal(name string) (int, error) {
	fd, err := OpenToSeal(name)
	if err != nil {
		return -1, err
	}
	err = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) // an app can hold the lock too, so there is no waiting for it
	if err == nil {
		_ = unix.Mknodat(fd, SealName, unix.S_IFREG|0o444, 0) // it fails if the folder is sealed already
		err = unix.Fchmod(fd, 0o555)
	}
	if err != nil {
		return -1, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

// Unseal undoes [Seal], unless another descriptor holds the folder.
func Unseal(fd int) {
	var stat unix.Stat_t
	if unix.Fstatat(fd, SealName, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil && unix.Fchmod(fd, 0o755) == nil {
		_ = unix.Unlinkat(fd, SealName, 0) // the next to unseal it tries again
	}
}
