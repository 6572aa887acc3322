package autorun

import (
	"bytes"
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

//go:embed remade.txt
var remadeText string

var remadeMarkers = sync.OnceValue(func() map[string][]string {
	signs := map[string][]string{}
	for line := range strings.Lines(remadeText) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			signs[words[0]] = words[1:]
		}
	}
	return signs
})

// Remade tells which paths lie in a folder that a build remakes.
type Remade struct {
	// folders is true for each such folder, and false for each repository, which ends one.
	folders map[string]bool
}

// RemadeIn finds those folders.
func RemadeIn(t Tree, l Layout) Remade {
	r := Remade{map[string]bool{}}
	for _, dir := range l.Worktrees {
		r.folders[dir] = false
	}
	for dir := range l.GitFolders {
		r.folders[dir] = false
	}
	candidates := map[string][]string{} // by worktree
	t.Visit(func(dir string, n *tree.Node) bool {
		if !n.IsDir() || remadeMarkers()[n.Name] == nil {
			return true
		}
		at := dir + "/" + n.Name
		_, isRepository := r.folders[at]
		if isRepository || l.GitFolderOf(at) != "" || !slices.ContainsFunc(remadeMarkers()[n.Name], func(sign string) bool { return t.At(path.Join(at, sign)).Exists() }) {
			return true
		}
		r.folders[at], candidates[l.WorktreeOf(at)] = true, append(candidates[l.WorktreeOf(at)], at)
		return false
	})
	delete(candidates, "")
	for worktree, folders := range candidates {
		r.dropTracked(t, worktree, folders)
	}
	return r
}

func (r Remade) dropTracked(t Tree, worktree string, folders []string) {
	own, _ := t.GitFoldersOf(worktree)
	indexes := []string{"index"}
	for _, n := range t.At(own).Children {
		if strings.HasPrefix(n.Name, "sharedindex.") {
			indexes = append(indexes, n.Name)
		}
	}
	named := map[string]bool{}
	for _, folder := range folders {
		named[folder[len(worktree)+1:]] = true
	}
	for _, index := range indexes {
		err := t.eachStaged(own, index, func(e gitindex.Entry) {
			for end := bytes.LastIndexByte(e.Name, '/'); end > 0; end = bytes.LastIndexByte(e.Name[:end], '/') {
				if named[string(e.Name[:end])] {
					delete(r.folders, worktree+"/"+string(e.Name[:end]))
				}
			}
		})
		if err != nil && t.node(own+"/"+index).Exists() { // in doubt, all is saved
			for _, folder := range folders {
				delete(r.folders, folder)
			}
		}
	}
}

// Folder returns the remade folder that a path lies in or is, or "".
func (r Remade) Folder(file string) string {
	for ; file != path.Dir(file); file = path.Dir(file) {
		if remade, decides := r.folders[file]; remade {
			return file
		} else if decides {
			return ""
		}
	}
	return ""
}
