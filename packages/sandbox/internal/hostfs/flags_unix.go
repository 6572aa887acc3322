//go:build unix

package hostfs

import (
	"os"
	"syscall"
)

const (
	openFile   = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK
	openFolder = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_DIRECTORY
)
