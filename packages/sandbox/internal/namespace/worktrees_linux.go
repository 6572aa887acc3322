package namespace

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// maxWorktrees bounds the mounts that stand for one repository's other worktrees.
const maxWorktrees = 1000

// addWorktrees keeps git from taking a worktree that is not granted for deleted.
// `git worktree prune` and `git gc` drop the HEAD and index of each one whose .git
// file lstat does not find. So a mask is put there, in a folder that cannot be written.
//
// An app can write the paths that git keeps, so nothing of the host is shown for them.
// Without namespaces there is nothing to do, since Landlock does not govern lstat.
func addWorktrees(d *spec.Draft) error {
	if d.Workspace == "" {
		return nil
	}
	for _, folder := range hostfs.GitFolders(d.Workspace, d.Tree.Folders()) {
		ids := hostfs.Subfolders(folder + "/worktrees")
		if len(ids) > maxWorktrees {
			return fmt.Errorf("%q has more than %d worktrees; remove some with `git worktree prune`", folder, maxWorktrees)
		}
		if path.Base(folder) == ".git" && len(ids) > 0 { // or a merge in the main worktree would fill a private folder
			closeFolder(d, path.Dir(folder))
		}
		for _, id := range ids {
			if file := worktreeOf(id); file != "" {
				maskWorktree(d, file)
			}
		}
	}
	return nil
}

func maskWorktree(d *spec.Draft, file string) {
	outer, _ := d.Tree.Covering(file)
	if outer.Kind == spec.Link && outer.Path != "" {
		p, _ := d.Paths.Resolve(file) // where it is, or would be
		file = p.Real
		outer, _ = d.Tree.Covering(file)
	}
	// One that the host lacks may be the app's own, in a private folder. In the root it
	// cannot be, and is kept: it may lie on a disk that is not mounted.
	if _, err := os.Lstat(file); hostpath.Missing(err) && outer.Path != "" || outer.Path == file || policy.Within(file, d.State) {
		return
	}
	if outer.Kind == spec.Mask && outer.Dir {
		outer.Passable = true
		d.Tree[outer.Path] = outer
	} else if !closeFolder(d, path.Dir(file)) {
		return
	}
	d.Tree[file] = spec.Mount{Kind: spec.Mask, Path: file}
}

// closeFolder covers a folder that would be the sandbox's own, and reports whether it is.
func closeFolder(d *spec.Draft, dir string) bool {
	outer, covered := d.Tree.Covering(dir)
	if covered && outer.Kind != spec.Home && outer.Kind != spec.Scratch {
		return false
	}
	if outer.Path != dir && dir != "/" {
		m := spec.Mount{Kind: spec.Mask, Path: dir, Dir: true, Passable: true}
		if policy.Within(d.Workspace, dir) { // some tools open each folder above their own
			m.Rights = spec.List
		}
		d.Tree[dir] = m
	}
	return true
}

// worktreeOf returns the .git file that one of a git folder's worktrees/* names, or "".
func worktreeOf(id string) string {
	file := strings.TrimRight(hostfs.ReadStart(id+"/gitdir", unix.PathMax), "\r\n")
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
