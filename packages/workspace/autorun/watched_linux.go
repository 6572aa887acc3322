package autorun

import (
	"maps"
	"path"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Watched returns the paths in which a change can be urgent, as the tree is now: each
// git folder and .git file, what those point to, the .git of each gitlink in an index,
// and what the person's settings include. Some may not exist.
func Watched(before, now Tree, host Host) []string {
	j := newClassifier(before, now, host, true)
	paths := maps.Clone(j.is.GitFolders)
	for _, worktree := range j.is.Worktrees {
		own, common := now.GitFoldersOf(worktree)
		paths[worktree+"/.git"] = true
		// A pointer to a worktree, or to what holds one, would have all of it watched.
		for _, folder := range []string{own, common} {
			paths[folder] = paths[folder] || !tree.Within(worktree, []string{folder})
		}
		_ = now.eachStaged(own, "index", func(e gitindex.Entry) { // one that cannot be read is held
			if e.IsGitlink() && !e.Escapes() && len(paths) < maxReferenced {
				paths[path.Join(worktree, string(e.Name), ".git")] = true
			}
		})
	}
	for file, r := range j.rules {
		if r.kind == kindConfig {
			paths[file] = true
		}
		for _, hook := range autorunList().unasked {
			paths[file+"/"+hook] = r.kind == kindHooks
		}
	}
	maps.DeleteFunc(paths, func(file string, watched bool) bool { return !watched || !now.Covers(file) })
	return slices.Sorted(maps.Keys(paths))
}
