// Package hostfs looks at the host's files while a policy is bound. An app may have
// written them, so nothing here follows a link in a path's last name, or waits for a FIFO.
package hostfs

import (
	"io"
	"os"
	"slices"
	"strings"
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

// List returns the entries of a folder, sorted. What cannot be listed here cannot be listed inside either.
func List(dir string) []os.DirEntry {
	folder, err := os.OpenFile(dir, openFolder, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// Subfolders returns the folders in dir, sorted.
func Subfolders(dir string) (paths []string) {
	for _, entry := range List(dir) {
		if entry.IsDir() {
			paths = append(paths, dir+"/"+entry.Name())
		}
	}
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
