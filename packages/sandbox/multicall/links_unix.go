//go:build unix

package multicall

import (
	"io/fs"
	"syscall"
)

func isHardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
