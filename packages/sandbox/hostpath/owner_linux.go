package hostpath

import (
	"os"

	"golang.org/x/sys/unix"
)

// callerMayChange reports whether the caller, and so an app, can write path or
// could give itself the right to.
func callerMayChange(path string) bool {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return false
	}
	return int(stat.Uid) == os.Getuid() || stat.Mode&unix.S_IFMT != unix.S_IFLNK && unix.Access(path, unix.W_OK) == nil
}
