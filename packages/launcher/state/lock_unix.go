//go:build unix

package state

import (
	"os"

	"golang.org/x/sys/unix"
)

func lockFolder(path string) (unlock func(), _ error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		folder.Close()
		return nil, err
	}
	return func() {
		_ = unix.Flock(int(folder.Fd()), unix.LOCK_UN) // a child between fork and exec would keep the lock past close
		folder.Close()
	}, nil
}
