package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const maxGitFile = 1 << 20

// RepositoryNotes marks the fragment for the workspace's repository.
const RepositoryNotes = "the repository"

// repository returns what git needs outside the workspace, and names the git folder.
func (f *finder) repository() (g policy.Grants, err error) {
	common, err := f.findRepository()
	if common == "" {
		return g, err
	}
	if f.top != f.workspace { // or git would take every file outside the workspace for deleted
		g.Files.Read = append(g.Files.Read, f.withTilde(f.top))
	}
	if !policy.Within(common, f.workspace) {
		g.Files.Read = append(g.Files.Read, f.withTilde(common))
		if f.partOfWorktree() {
			f.ReadOnlyTop = f.top
		} else {
			g.Files.Write = []string{f.withTilde(common)}
		}
	}
	g.Files.Git = []string{f.withTilde(common)}
	return g, nil
}

// partOfWorktree reports whether the app can write only a part of the worktree. Its git folder
// is then read-only: `git switch` would move HEAD and the index, but only some of the files.
// Git makes index.lock before it touches a file, so without that it changes nothing.
func (f *finder) partOfWorktree() bool {
	return !slices.ContainsFunc(f.writable, func(root string) bool { return root != "" && policy.Within(f.top, root) })
}

// repositoryRecords have, for a workspace, the top folder of the repository that an app last worked in from there.
const repositoryRecords = "repos"

// findRepository sets top, and returns the git folder with the objects, or "" if the app gets none.
func (f *finder) findRepository() (common string, err error) {
	top := f.findTop()
	if top == "" {
		return "", nil
	}
	earlier, err := f.host.State.Read(repositoryRecords, f.workspace)
	if err != nil {
		return "", err
	}
	dotGit := filepath.Join(top, ".git")
	if earlier != "" && !policy.Within(top, earlier) {
		f.warn("the workspace had its own repository and now lies in %q, which is not granted; if that is right, add --workspace %s", top, say.Word(top))
		return "", nil
	}
	f.top = top
	_, common, ok := f.gitFolders(top)
	if !ok {
		f.warn("%q does not lead to a git folder that points back to it, so none is granted", dotGit)
		return "", nil
	}
	if !policy.Within(common, f.workspace) && !f.forAgents() {
		return "", nil
	}
	return common, nil
}

// findTop returns the nearest folder with a .git, short of any that holds the
// home: a repository of dotfiles is not the workspace's.
func (f *finder) findTop() string {
	for dir := f.workspace; !policy.Within(f.home, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if dotGit := filepath.Join(dir, ".git"); exists(dotGit) && (dir == f.workspace || ownedByCaller(dotGit)) {
			return dir
		}
	}
	return ""
}

// gitFolders returns a worktree's own git folder, and the one with the objects.
// An app can write both .git and commondir, so the first is believed only if it
// is pointed back to, and the second is never read.
func (f *finder) gitFolders(top string) (own, common string, ok bool) {
	dotGit := filepath.Join(top, ".git")
	info, err := os.Lstat(dotGit)
	if err == nil && info.IsDir() {
		return dotGit, dotGit, top == f.workspace || isGitFolder(dotGit)
	}
	if err != nil || !info.Mode().IsRegular() {
		return "", "", false
	}
	named, isPointer := strings.CutPrefix(readSmall(dotGit, maxGitFile), "gitdir:")
	own = f.follow(top, named)
	if !isPointer || own == "" {
		return "", "", false
	}
	if filepath.Base(filepath.Dir(own)) == "worktrees" {
		common = filepath.Dir(filepath.Dir(own))
		ok = f.follow(own, readSmall(filepath.Join(own, "gitdir"), maxGitFile)) == dotGit
	} else { // a submodule
		common = own
		ok = f.follow(own, gitValue(readSmall(filepath.Join(own, "config"), maxGitFile), "core.worktree")) == top
	}
	// The app could have written a pointer back that lies in the workspace.
	forged := policy.Within(own, f.workspace) && !policy.Within(common, f.workspace)
	return own, common, ok && !forged && isGitFolder(common) && !policy.Within(f.home, common)
}

// follow returns the real path that one of git's pointers names, or "".
func (f *finder) follow(from, pointer string) string {
	pointer = strings.TrimSpace(pointer)
	if pointer == "" {
		return ""
	}
	if !filepath.IsAbs(pointer) {
		pointer = from + "/" + pointer
	}
	p, err := f.paths.Resolve(pointer)
	if err != nil {
		return ""
	}
	return p.Real
}

func isGitFolder(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) && exists(filepath.Join(dir, "refs"))
}
