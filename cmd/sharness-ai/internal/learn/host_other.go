//go:build !unix

package learn

import (
	"io/fs"
	"os"
)

// Nothing is launched here, so nothing is learnt.
func canAccess(string, access) bool { return false }

func openPlain(open func(string, int, fs.FileMode) (*os.File, error), name string) (*os.File, error) {
	return open(name, os.O_RDONLY, 0)
}
