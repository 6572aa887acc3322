package unixsock

import (
	"fmt"
	"os"
	"path/filepath"
)

// alias names the socket through a descriptor of its folder.
func alias(path string) (name string, release func(), err error) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)), func() { _ = dir.Close() }, nil
}
