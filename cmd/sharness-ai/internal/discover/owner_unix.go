//go:build unix

package discover

import (
	"os"
	"syscall"
)

// ownedByCaller is git's own test of whether a repository above is the person's.
func ownedByCaller(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
