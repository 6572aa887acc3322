package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// mainWorktreeEntries is what a git folder has for its main worktree alone. A linked one has a folder for that.
var mainWorktreeEntries = []string{"HEAD", "index", "logs/HEAD", "ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "MERGE_HEAD", "MERGE_MSG", "AUTO_MERGE", "rebase-merge", "rebase-apply", "sequencer"}

// spareOtherWorktrees takes git's state for the worktrees beyond the roots out of the paths to undo, if
// git has been used there. Their files are not undone, so that would leave them half put back. What is
// missing still comes back. It also returns the reftables, in which one branch cannot be spared alone.
func (p *Past) spareOtherWorktrees(now tree.Snapshot, changed map[string]bool) (spared []string, reftables map[string]bool) {
	t, layout, theirs := p.keeper.presentTree(now), autorun.LayoutOf(now), map[string]bool{}
	own, reftables := p.ownBranches(t, layout), map[string]bool{}
	for folder := range layout.GitFolders {
		worktree, common, state := path.Dir(folder), folder, mainWorktreeEntries
		if now.At(folder + "/gitdir").IsFile() {
			worktree, common, state = path.Dir(p.keeper.worktreeFile(now, folder)), path.Dir(path.Dir(folder)), []string{"."}
		}
		pointsTo, _ := t.GitFoldersOf(worktree)
		if p.Covers(worktree) || pointsTo != folder || !p.wasUsed(now, folder) {
			continue
		}
		for _, name := range state {
			theirs[path.Join(folder, name)] = true
		}
		// The app can write that HEAD too, so it must name one branch, and not this run's own.
		if branch := branchOf(t, folder); branch != "" && !own[common+"/"+branch] && !now.At(common+"/"+branch).IsDir() {
			theirs[common+"/"+branch], theirs[common+"/logs/"+branch] = true, now.At(common+"/logs/"+branch).IsFile()
			p.keepPacked(t, common, branch, changed)
		}
		spared, reftables[common+"/reftable"] = append(spared, worktree), true
	}
	for file := range changed {
		if len(theirs) > 0 && within(file, theirs) && now.At(file).Exists() {
			changed[file] = false
		}
	}
	slices.Sort(spared)
	return spared, reftables
}

func branchOf(t autorun.Tree, gitFolder string) string {
	branch := strings.TrimPrefix(strings.TrimSpace(t.Text(gitFolder+"/HEAD")), "ref: ")
	if !strings.HasPrefix(branch, "refs/heads/") || path.Clean(branch) != branch {
		return ""
	}
	return branch
}

// ownBranches returns the files of the branches that the roots' worktrees are on, or were.
func (p *Past) ownBranches(now autorun.Tree, layout autorun.Layout) map[string]bool {
	branches := map[string]bool{}
	for _, worktree := range layout.Worktrees {
		for _, t := range []autorun.Tree{now, p.keeper.treeOf(p.before)} {
			own, common := t.GitFoldersOf(worktree)
			branch := common + "/" + branchOf(t, own)
			branches[branch] = branches[branch] || p.Covers(worktree)
		}
	}
	return branches
}

// keepPacked has the undo write a branch that is now only in packed-refs as a file of its own, which wins over the old packed-refs.
func (p *Past) keepPacked(t autorun.Tree, common, branch string, changed map[string]bool) {
	file, packed := common+"/"+branch, t.At(common+"/packed-refs")
	if t.At(file).Exists() || !changed[common+"/packed-refs"] {
		return
	}
	for line := range strings.Lines(t.Text(common + "/packed-refs")) {
		object, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == branch && p.keeper.objects().Put(&packed, []byte(object+"\n")) == nil {
			p.before, p.after, changed[file] = p.before.With(file, packed), p.after.With(file, tree.Node{}), true
		}
	}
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
