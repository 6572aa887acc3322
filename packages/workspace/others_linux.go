package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// ofMainWorktree is what a git folder has for its main worktree alone. A linked one has a folder for that.
var ofMainWorktree = []string{"HEAD", "index", "logs/HEAD", "ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "MERGE_HEAD", "MERGE_MSG", "AUTO_MERGE", "rebase-merge", "rebase-apply", "sequencer"}

// spareOtherWorktrees takes git's state for the worktrees beyond the roots out of the paths to undo, if
// git has been used there. Their files are not undone, so that would leave them half put back. What is missing still comes back.
func (p *Past) spareOtherWorktrees(now tree.Snapshot, changed map[string]bool) (spared []string) {
	t, own := p.keeper.presentTree(now), map[string]bool{}
	for folder := range autorun.LayoutOf(now).GitFolders {
		worktree, common, state := path.Dir(folder), folder, []string{folder}
		if now.At(folder + "/gitdir").IsFile() {
			worktree, common = path.Dir(p.keeper.worktreeFile(now, folder)), path.Dir(path.Dir(folder))
		} else {
			state = nil
			for _, name := range ofMainWorktree {
				state = append(state, folder+"/"+name)
			}
		}
		pointsTo, _ := t.GitFoldersOf(worktree)
		if p.Covers(worktree) || pointsTo != folder || !p.wasUsed(now, folder) {
			continue
		}
		if branch, ok := strings.CutPrefix(strings.TrimSpace(t.Text(folder+"/HEAD")), "ref: "); ok {
			state = append(state, path.Join(common, branch), path.Join(common, "logs", branch))
		}
		for _, at := range state {
			own[at] = true
		}
		spared = append(spared, worktree)
	}
	for file := range changed {
		if len(own) > 0 && within(file, own) && now.At(file).Exists() {
			changed[file] = false
		}
	}
	slices.Sort(spared)
	return spared
}

// wasUsed reports whether a worktree has staged, committed or switched since the checkpoint.
func (p *Past) wasUsed(now tree.Snapshot, gitFolder string) bool {
	return slices.ContainsFunc([]string{"/HEAD", "/index", "/logs/HEAD"}, func(name string) bool {
		was, is := p.before.At(gitFolder+name), now.At(gitFolder+name)
		return is.Size > 0 && !was.Same(is) && !p.keeper.sameStaged(gitFolder+name, was, is)
	})
}

// Overlapping returns the other runs that could write this one's folders while it ran.
func (p *Past) Overlapping() (names []string) {
	ended, _ := p.keeper.Ended() // it has been read once already
	for _, r := range slices.Concat(ended, p.keeper.Running()) {
		meanwhile := r.Started.Before(p.Ended) && (r.Ended.IsZero() || r.Ended.After(p.Started) && r.Changed.Files > 0)
		if meanwhile && r.Name != p.Name && r.Undoes == "" && (r.Covers(p.Roots[0]) || p.Covers(r.Roots[0])) {
			names = append(names, r.Name)
		}
	}
	return names
}
