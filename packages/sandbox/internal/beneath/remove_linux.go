package beneath

import (
	"io/fs"
	"os"
)

// RemoveAll removes a folder that no app uses any more, even if one has closed
// folders in it, as Go does those of its module cache.
func RemoveAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700) // if this fails, so does the removal
		}
		return nil
	})
	os.RemoveAll(dir)
}
