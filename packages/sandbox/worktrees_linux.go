package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// The search for repositories in a workspace goes this deep, and looks at no more folders than this.
const (
	maxSearchDepth   = 3
	maxSearchFolders = 1000
)

// maxWorktrees bounds the mounts that stand for one repository's other worktrees.
const maxWorktrees = 1000

// addWorktrees keeps git from taking a worktree that is not granted for deleted.
// `git worktree prune` and `git gc` drop the HEAD and index of each one whose .git
// file lstat does not find. So a mask is put there, in a folder that cannot be written.
//
// An app can write the paths that git keeps, so nothing of the host is shown for them.
// Without namespaces there is nothing to do, since Landlock does not govern lstat.
func (f *files) addWorktrees() error {
	if f.host.Bare || f.workspace == "" {
		return nil
	}
	for _, folder := range f.gitFolders(slices.Collect(maps.Values(f.tree))) {
		ids := subfolders(folder + "/worktrees")
		if len(ids) > maxWorktrees {
			return fmt.Errorf("%q has more than %d worktrees; remove some with `git worktree prune`", folder, maxWorktrees)
		}
		if path.Base(folder) == ".git" && len(ids) > 0 { // or a merge in the main worktree would fill a private folder
			f.closeFolder(path.Dir(folder))
		}
		for _, id := range ids {
			if file := worktreeOf(id); file != "" {
				f.standForWorktree(file)
			}
		}
	}
	return nil
}

// GitFolders returns the real paths of the git folders that are granted, or are found in the workspace.
func (p *Plan) GitFolders() []string { return p.gitFolders(p.spec.Mounts) }

func (p *Plan) gitFolders(mounts []spec.Mount) (folders []string) {
	if p.workspace != "" {
		folders = gitFoldersIn(p.workspace)
	}
	for _, m := range mounts {
		if m.Kind != spec.Bind || !m.Dir {
			continue
		}
		if exists(m.Path + "/HEAD") {
			folders = append(folders, m.Path)
		} else if isFolder(m.Path + "/.git") {
			folders = append(folders, m.Path+"/.git")
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (f *files) standForWorktree(file string) {
	outer, _ := f.tree.covering(file)
	if outer.Kind == spec.Link && outer.Path != "" {
		p, _ := f.paths.Resolve(file) // where it is, or would be
		file = p.Real
		outer, _ = f.tree.covering(file)
	}
	// One that the host lacks may be the app's own, in a private folder. In the root it
	// cannot be, and is kept: it may lie on a disk that is not mounted.
	if _, err := os.Lstat(file); hostpath.Missing(err) && outer.Path != "" || outer.Path == file || policy.Within(file, f.host.State) {
		return
	}
	if outer.Kind == spec.Mask && outer.Dir {
		outer.Passable = true
		f.tree[outer.Path] = outer
	} else if !f.closeFolder(path.Dir(file)) {
		return
	}
	f.tree[file] = spec.Mount{Kind: spec.Mask, Path: file}
}

// closeFolder covers a folder that would be the sandbox's own, and reports whether it is.
func (f *files) closeFolder(dir string) bool {
	outer, covered := f.tree.covering(dir)
	if covered && outer.Kind != spec.Home && outer.Kind != spec.Scratch {
		return false
	}
	if outer.Path != dir && dir != "/" {
		m := spec.Mount{Kind: spec.Mask, Path: dir, Dir: true, Passable: true}
		if policy.Within(f.workspace, dir) { // some tools open each folder above their own
			m.Rights = spec.List
		}
		f.tree[dir] = m
	}
	return true
}

// worktreeOf returns the .git file that one of a git folder's worktrees/* names, or "".
func worktreeOf(id string) string {
	file := strings.TrimRight(readStart(id+"/gitdir", unix.PathMax), "\r\n")
	if !path.IsAbs(file) { // worktree.useRelativePaths
		file = id + "/" + file
	}
	file = path.Clean(file)
	tooLong := func(name string) bool { return len(name) > unix.NAME_MAX }
	// The dot names in the root are the sandbox's own.
	if path.Base(file) != ".git" || strings.HasPrefix(file, "/.") || len(file) > unix.PathMax/2 || strings.Contains(file, "\x00") || slices.ContainsFunc(strings.Split(file, "/"), tooLong) {
		return ""
	}
	return file
}

// gitFoldersIn returns the git folders in a workspace, level by level. Of the folders
// in a repository it tries only the topmost, since that is where clones are put.
func gitFoldersIn(workspace string) (found []string) {
	level, left := []string{workspace}, maxSearchFolders
	for depth := 0; depth <= maxSearchDepth && len(level) > 0; depth++ {
		var next []string
		inRepository := depth == 1 && len(found) > 0
		for _, dir := range level[:min(len(level), left)] {
			switch left--; {
			case isFolder(dir + "/.git"):
				found = append(found, dir+"/.git")
				if depth == 0 {
					next = subfolders(dir)
				}
			case depth > 0 && isFolder(dir+"/worktrees") && exists(dir+"/HEAD"): // a bare repository
				found = append(found, dir)
			case depth < maxSearchDepth && !inRepository && path.Base(dir) != "node_modules":
				next = append(next, subfolders(dir)...)
			}
		}
		level = next
	}
	return found
}

func isFolder(p string) bool {
	info, err := os.Lstat(p)
	return err == nil && info.IsDir()
}

// subfolders follows no link at dir or in it.
func subfolders(dir string) (paths []string) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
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
