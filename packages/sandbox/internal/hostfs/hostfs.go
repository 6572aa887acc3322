// Package hostfs looks at the host's files while a policy is bound. An app may have
// written them, so nothing here follows a link in a path's last name, or waits for a FIFO.
package hostfs

import (
	"io"
	"os"
	"slices"
)

// Exists reports whether anything is at p.
func Exists(p string) bool {
	_, err := os.Lstat(p)
	return err == nil
}

// IsFolder reports whether a folder is at p.
func IsFolder(p string) bool {
	info, err := os.Lstat(p)
	return err == nil && info.IsDir()
}

// Subfolders returns the folders in dir, sorted.
func Subfolders(dir string) (paths []string) {
	folder, err := os.OpenFile(dir, openFolder, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(-1) // what cannot be listed, git inside cannot list either
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, dir+"/"+entry.Name())
		}
	}
	slices.Sort(paths)
	return paths
}

// ReadStart returns the start of a regular file, or "".
func ReadStart(p string, most int64) string {
	file, err := os.OpenFile(p, openFile, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, most)) // what could be read is enough
	return string(text)
}
