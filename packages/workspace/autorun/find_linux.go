package autorun

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Finding is a path that the person's tools must not meet as it is.
type Finding struct {
	Path string
	// Why completes "it is held because".
	Why string
	// Repository is the git folder that it belongs to, if any.
	Repository string
	// Urgent says that git obeys it on a mere status or commit, so that it cannot wait for the end of the run.
	Urgent bool
	// IsHook says that it is in a git folder's own hooks.
	IsHook bool
	// Settings are the ones at fault, if it is a file of git's settings that can be read.
	Settings []gitconfig.Setting
	// Safe, if it is not nil, is the content without what is at fault.
	Safe []byte
	// Old is otherwise what belongs there.
	Old tree.Node
}

// classifier compares two trees of the same roots.
type classifier struct {
	before, after     Tree
	was, is           Layout
	host              Host
	remade, wasRemade func() Remade
	referenced
	includes int
	// onlyGit skips reading the files of other tools.
	onlyGit bool
}

func newClassifier(before, after Tree, host Host, onlyGit bool) *classifier {
	j := &classifier{before: before, after: after, was: LayoutOf(before.Snapshot), is: LayoutOf(after.Snapshot), host: host, onlyGit: onlyGit}
	for folder := range j.was.GitFolders { // a .git file still points there, even if HEAD or objects were deleted
		if after.At(folder).IsDir() {
			j.is.GitFolders[folder] = true
		}
	}
	j.remade = sync.OnceValue(func() Remade { return RemadeIn(after, j.is) })
	j.wasRemade = sync.OnceValue(func() Remade { return RemadeIn(before, j.was) })
	j.findReferenced()
	return j
}

// Find judges the changes from one tree to another. A deletion is never found, since
// it makes nothing run, and neither is what is routine.
func Find(before, after Tree, changes []tree.Change, host Host) []Finding {
	return find(before, after, changes, host, false)
}

// FindInGit is [Find] for during the run. It may miss what is not urgent, and reads less.
func FindInGit(before, after Tree, changes []tree.Change, host Host) []Finding {
	return find(before, after, changes, host, true)
}

func find(before, after Tree, changes []tree.Change, host Host, onlyGit bool) (found []Finding) {
	if len(changes) == 0 {
		return nil
	}
	j := newClassifier(before, after, host, onlyGit)
	gone := map[uint64]tree.Change{}
	for _, c := range changes {
		if c.Action == tree.Deleted {
			gone[c.From.Inode] = c
		}
	}
	for _, c := range j.withNewlyObeyed(changes) {
		if !c.To.Exists() || c.To.IsDir() {
			continue
		}
		if f, ok := j.find(c); ok && (f.Repository != "" || !j.onlyMoved(gone[c.To.Inode], c, f.Why)) {
			found = append(found, f)
		}
	}
	return found
}

func (j *classifier) find(c tree.Change) (Finding, bool) {
	for _, r := range j.rulesFor(c.Path, c.To) {
		f := Finding{Path: c.Path, Why: r.why, Repository: r.repository, Old: c.From}
		if j.isNew(r, c.Path) {
			f.Old = tree.Node{}
		}
		if j.mustHold(r, c.To, &f) {
			f.Urgent, f.IsHook = isUrgent(r, c), r.kind == kindHook
			return f, true
		}
	}
	return Finding{Path: c.Path, Why: whyPolicy, Old: c.From}, !j.onlyGit && j.isPolicy(c)
}

// onlyMoved reports whether a file that the person's tools obeyed already has come along with a project's
// folder. One that is moved alone, or in a tool's own folder, may have been dormant among some test data.
func (j *classifier) onlyMoved(from, to tree.Change, why string) bool {
	if to.From.Exists() || from.From.Mode != to.To.Mode || from.From.Size != to.To.Size || strings.EqualFold(path.Base(to.Path), ".git") {
		return false
	}
	was, is := from.Path, to.Path
	for path.Base(was) == path.Base(is) && j.before.At(path.Dir(was)).Inode == j.after.At(path.Dir(is)).Inode && j.after.Covers(path.Dir(is)) {
		was, is = path.Dir(was), path.Dir(is)
	}
	if is == to.Path || strings.Contains(is[j.rootOf(is)+1:], "/.") || j.wasRemade().Folder(from.Path) != "" {
		return false
	}
	old, errOld := j.before.read(from.Path, maxText)
	now, errNow := j.after.read(to.Path, maxText)
	return errOld == nil && errNow == nil && bytes.Equal(old, now) && slices.ContainsFunc(j.rulesFor(from.Path, from.From), func(r rule) bool { return r.why == why })
}

// isNew reports whether git did not obey a path before, in which case the person never trusted its old content.
func (j *classifier) isNew(r rule, file string) bool {
	return r.repository != "" && !j.was.GitFolders[r.repository] && strings.HasPrefix(file, r.repository+"/")
}

func isUrgent(r rule, c tree.Change) bool {
	switch r.kind {
	case kindConfig, kindPointer, kindIndex, kindGitFile:
		return true
	case kindHook: // git passes over a new one until it is executable, and its installer still needs it
		return c.From.Exists() || c.To.Mode&0o111 != 0
	case kindHooks:
		return slices.Contains(autorunList().unasked, path.Base(c.Path))
	}
	return false
}

// withNewlyObeyed adds the unchanged files that mean something new to git: those of a
// folder that has become a git folder, and each index once any format may have changed.
func (j *classifier) withNewlyObeyed(changes []tree.Change) []tree.Change {
	all, listed := slices.Clone(changes), map[string]bool{}
	for _, c := range changes {
		listed[c.Path] = true
	}
	for _, folder := range slices.Sorted(maps.Keys(j.is.GitFolders)) {
		known := j.was.GitFolders[folder]
		if known && j.before.HashSize(folder) == j.after.HashSize(folder) {
			continue
		}
		n := j.after.At(folder)
		n.Visit(folder, func(dir string, n *tree.Node) bool {
			file := dir + "/" + n.Name
			r := gitRule(strings.ToLower(file[len(folder)+1:]), n.IsLink())
			if !listed[file] && r.kind != kindNone && (!known || r.kind == kindIndex) {
				listed[file], all = true, append(all, tree.NewChange(file, tree.Node{}, *n))
			}
			return true
		})
	}
	return all
}

// MarkRunByHost marks the changes that someone who reviews must be asked about. That is
// more than [Find] gives: any change to such a file, its deletion too, and a program that changes user.
func MarkRunByHost(before, after Tree, changes []tree.Change, host Host) {
	if len(changes) == 0 {
		return
	}
	j := newClassifier(before, after, host, false)
	for i, c := range changes {
		becomesGit := !j.was.GitFolders[path.Dir(c.Path)] && j.is.GitFolders[path.Dir(c.Path)] && j.before.At(path.Dir(c.Path)).Exists()
		n := c.To
		if !n.Exists() || n.IsDir() {
			n = c.From
		}
		if !n.Exists() || n.IsDir() { // an empty objects or refs can be all that a git folder lacked
			changes[i].RunByHost = c.RunByHost || becomesGit
			continue
		}
		concerns := func(r rule) bool {
			return r.kind != kindIndex || c.To.Exists() && j.mustHold(r, c.To, &Finding{Path: c.Path})
		}
		changesUser := c.To.IsFile() && c.To.Mode&(unix.S_ISUID|unix.S_ISGID) != 0
		changes[i].RunByHost = c.RunByHost || changesUser || becomesGit || slices.ContainsFunc(j.rulesFor(c.Path, n), concerns) || j.isPolicy(c)
	}
}

// Needed returns a predicate for the files that a checkpoint must save, since holding may put them back.
func Needed(t Tree, host Host) func(file string, n tree.Node) bool {
	j := newClassifier(t, t, host, false)
	return func(file string, n tree.Node) bool {
		inGit := j.is.GitFolderOf(file) != "" && !strings.Contains(file, "/objects/") // its refs, and its other worktrees
		return inGit || len(j.rulesFor(file, n)) > 0 || mayBePolicy(file, n) && j.remade().Folder(file) == ""
	}
}
