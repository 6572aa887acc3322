package autorun

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Layout is where a tree has repositories.
type Layout struct {
	// GitFolders are the folders that git could take settings or hooks from, under any name.
	GitFolders map[string]bool
	// Worktrees are the folders with a .git, of whatever kind. Those above the roots are included.
	Worktrees []string
}

// LayoutOf looks at every folder.
func LayoutOf(s tree.Snapshot) Layout {
	l := Layout{GitFolders: map[string]bool{}}
	for dir, n := range s.Folders() {
		var dotGit, head, objects, refs, commondir, worktrees bool
		for i := range n.Children {
			switch name := n.Children[i].Name; len(name) { // the file system may ignore case
			case len(".git"):
				dotGit, head, refs = dotGit || strings.EqualFold(name, ".git"), head || strings.EqualFold(name, "HEAD"), refs || strings.EqualFold(name, "refs")
			case len("objects"):
				objects = objects || strings.EqualFold(name, "objects")
			case len("commondir"):
				commondir, worktrees = commondir || strings.EqualFold(name, "commondir"), worktrees || strings.EqualFold(name, "worktrees")
			}
		}
		// The folder that a worktree's commondir names needs no HEAD.
		if strings.EqualFold(path.Base(dir), ".git") || objects && refs && (head || worktrees) || head && commondir {
			l.GitFolders[dir] = true
		}
		if dotGit {
			l.Worktrees = append(l.Worktrees, dir)
		}
	}
	for _, root := range s.Roots {
		for dir := path.Dir(root.Name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if tree.StatOf(dir+"/.git").Exists() && !slices.Contains(l.Worktrees, dir) {
				l.Worktrees = append(l.Worktrees, dir)
			}
		}
	}
	return l
}

// GitFolderOf returns the innermost git folder that a path lies in or is, or "".
func (l Layout) GitFolderOf(file string) string {
	for ; file != path.Dir(file); file = path.Dir(file) {
		if l.GitFolders[file] {
			return file
		}
	}
	return ""
}

// WorktreeOf returns the innermost worktree that a path lies in, or "".
func (l Layout) WorktreeOf(file string) (top string) {
	for _, dir := range l.Worktrees {
		if strings.HasPrefix(file, dir+"/") && len(dir) > len(top) {
			top = dir
		}
	}
	return top
}

// GitFoldersOf returns a worktree's own git folder, and the one with its settings and objects.
func (t Tree) GitFoldersOf(worktree string) (own, common string) {
	own, _ = t.resolve(worktree, ".git")
	if t.node(own).IsFile() {
		own, _ = t.resolve(worktree, pointer(t.Text(own)))
	}
	common, _ = t.resolve(own, pointer(t.Text(own+"/commondir")))
	return own, common
}

// pointer returns the path in a .git or commondir file.
func pointer(text string) string {
	return strings.TrimRight(strings.TrimPrefix(text, "gitdir: "), "\r\n")
}

// HashSize returns the size of an object's name in a git folder.
func (t Tree) HashSize(gitFolder string) int {
	common, _ := t.resolve(gitFolder, pointer(t.Text(gitFolder+"/commondir")))
	if t.Setting(common+"/config", "extensions.objectformat") == "sha256" {
		return gitindex.SHA256
	}
	return gitindex.SHA1
}

// Setting returns the value that one file of git's settings gives a key.
func (t Tree) Setting(file, key string) (value string) {
	settings, _ := gitconfig.Parse(t.follow("/", file)) // git would stop at a fault
	for _, s := range settings {
		if s.Key == key && s.Subsection == "" {
			value = s.Value
		}
	}
	return value
}

// eachStaged calls visit for each entry of an index.
func (t Tree) eachStaged(gitFolder, name string, visit func(gitindex.Entry)) error {
	text, err := t.read(gitFolder+"/"+name, gitindex.MaxSize)
	if err == nil {
		_, err = gitindex.Read(text, t.HashSize(gitFolder), visit)
	}
	return err
}
