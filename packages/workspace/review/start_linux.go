package review

import (
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// A launch notes a fixed amount about the real folders, however large they are.
// All of it only spares the person conflicts that times alone would report.
const (
	maxFolders   = 256
	maxEntries   = 2048
	maxWorktrees = 64
)

// topInodes returns the inodes of the folders nearest the top, by their quoted keys.
func (r *Review) topInodes() map[string]uint64 {
	inodes := map[string]uint64{}
	for _, top := range r.Folders {
		queue, entries := []string{top}, maxEntries
		for i := 0; i < len(queue); i++ {
			if s := tree.StatOf(queue[i]); s.IsDir() {
				inodes[strconv.Quote(r.key(queue[i]))] = s.Inode
			}
			if entries <= 0 || len(queue) == maxFolders {
				continue
			}
			for _, entry := range firstEntries(queue[i], entries) {
				entries--
				if entry.IsDir() && len(queue) < maxFolders {
					queue = append(queue, path.Join(queue[i], entry.Name()))
				}
			}
		}
	}
	return inodes
}

// firstEntries returns none for a folder that cannot be listed.
func firstEntries(folder string, most int) []os.DirEntry {
	dir, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(most)
	return entries
}

// mayHaveMoved reports whether a real folder could have been put in its place during the
// run. A rename stamps the folder and its parent, but so does a new file in each, and
// it leaves the times of all that is inside. Only the inode tells the two apart.
func (r *Review) mayHaveMoved(real side, parentChanged bool) bool {
	if inode, ok := r.Inodes[strconv.Quote(r.key(real.path))]; ok {
		return inode != real.Inode
	}
	return parentChanged && real.Ctime >= r.Started.UnixNano()
}

// holdIndexes opens git's indexes as the run finds them. Git replaces an index by
// renaming, so the open file keeps its content at no cost.
func (r *Review) holdIndexes() {
	r.indexes = map[string]*os.File{}
	for _, folder := range r.Folders {
		files := []string{folder + "/.git/index", folder + "/index"}
		for _, worktree := range firstEntries(folder+"/worktrees", maxWorktrees) {
			files = append(files, folder+"/worktrees/"+worktree.Name()+"/index")
		}
		for _, file := range files {
			f, err := tree.Live{}.Open(file, tree.Node{})
			if err == nil {
				r.indexes[file] = f
			}
		}
	}
}

// heldIndex returns the digest of an index as it was at the start, or "".
func (r *Review) heldIndex(file string) string {
	f := r.indexes[file]
	if f == nil {
		return ""
	}
	if info, err := f.Stat(); err != nil || !info.ModTime().Before(r.Started) {
		return ""
	}
	return indexDigest(f)
}
