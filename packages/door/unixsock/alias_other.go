//go:build !linux

package unixsock

import (
	"os"
	"path/filepath"
)

// alias names the socket through a short-lived symlink to its folder.
func alias(path string) (name string, release func(), err error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	private, err := os.MkdirTemp("", "s")
	if err != nil {
		return "", nil, err
	}
	release = func() { _ = os.RemoveAll(private) }
	link := filepath.Join(private, "d")
	if err := os.Symlink(dir, link); err != nil {
		release()
		return "", nil, err
	}
	return filepath.Join(link, filepath.Base(path)), release, nil
}
