package stage

import (
	"golang.org/x/sys/unix"
)

// enterDirectory follows none of /proc's magic links, since the app may have chosen
// the path, and those would lead to this process's own descriptors.
func enterDirectory(dir string) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, dir, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS})
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Fchdir(fd)
}
