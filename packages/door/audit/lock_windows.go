package audit

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// lockByte locks a byte far past the content, since Windows refuses reads of a locked range.
func lockByte(f *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
}

func lock(f *os.File) error { return lockByte(f, windows.LOCKFILE_EXCLUSIVE_LOCK) }

func locked(f *os.File) bool {
	return errors.Is(lockByte(f, windows.LOCKFILE_FAIL_IMMEDIATELY), windows.ERROR_LOCK_VIOLATION)
}
