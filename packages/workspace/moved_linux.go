package workspace

import (
	"path"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// dotGits returns the path of each folder named .git, by its inode.
func dotGits(s tree.Snapshot) map[uint64]string {
	folders := map[uint64]string{}
	for folder := range autorun.LayoutOf(s).GitFolders {
		if path.Base(folder) == ".git" {
			folders[s.At(folder).Inode] = folder
		}
	}
	return folders
}

// withMovedRepositories gives a checkpoint the old content of each repository under the name
// that it has now, so that its own settings and hooks do not count as new.
func withMovedRepositories(before, now tree.Snapshot) tree.Snapshot {
	was, moved := dotGits(before), before
	for inode, folder := range dotGits(now) {
		old, known := was[inode]
		// File systems reuse a removed folder's inode number, so a second inode must match too.
		if known && old != folder && before.At(old+"/objects").Inode == now.At(folder+"/objects").Inode {
			moved = moved.With(folder, before.At(old))
		}
	}
	return moved
}

// followRepositories gives each held change its path in a repository that has been renamed.
func (r *Run) followRepositories(now tree.Snapshot) {
	if len(r.Held) == 0 {
		return
	}
	folders := dotGits(now)
	for i, h := range r.Held {
		rel, isInside := strings.CutPrefix(h.Path, h.Repository+"/")
		if moved, ok := folders[h.RepositoryInode]; ok && isInside && !now.At(h.Repository).Exists() {
			r.Held[i].Path, r.Held[i].Repository = moved+"/"+rel, moved
		}
	}
}

// isOrphan reports whether a change belongs to a repository that came and went within the run, as a test's does.
func (r *Run) isOrphan(h Held, now tree.Snapshot) bool {
	return now.Covers(h.Repository) && !now.At(h.Repository).Exists() && !r.before.At(h.Repository).Exists()
}
