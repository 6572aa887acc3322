package hostfs

import (
	"path"
	"slices"
)

// The search for repositories in a workspace goes this deep, and looks at no more folders than this.
const (
	maxSearchDepth   = 3
	maxSearchFolders = 1000
)

// GitFolders returns the git folders in a workspace, which may be "", and those that are a granted folder or its .git.
func GitFolders(workspace string, granted []string) (folders []string) {
	if workspace != "" {
		folders = gitFoldersIn(workspace)
	}
	for _, dir := range granted {
		if Exists(dir + "/HEAD") {
			folders = append(folders, dir)
		} else if IsFolder(dir + "/.git") {
			folders = append(folders, dir+"/.git")
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// gitFoldersIn returns the git folders in a workspace, level by level. Of the folders
// in a repository it tries only the topmost, since that is where clones are put.
func gitFoldersIn(workspace string) (found []string) {
	level, left := []string{workspace}, maxSearchFolders
	for depth := 0; depth <= maxSearchDepth && len(level) > 0; depth++ {
		var next []string
		inRepository := depth == 1 && len(found) > 0
		for _, dir := range level[:min(len(level), left)] {
			left--
			switch {
			case IsFolder(dir + "/.git"):
				found = append(found, dir+"/.git")
				if depth == 0 {
					next = Subfolders(dir)
				}
			case depth > 0 && IsFolder(dir+"/worktrees") && Exists(dir+"/HEAD"): // a bare repository
				found = append(found, dir)
			case depth < maxSearchDepth && !inRepository && path.Base(dir) != "node_modules":
				next = append(next, Subfolders(dir)...)
			}
		}
		level = next
	}
	return found
}
