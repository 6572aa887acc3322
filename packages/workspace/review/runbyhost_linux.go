package review

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// markRunByHost judges the real folders as they are against what they would become.
func (r *Review) markRunByHost(changes []tree.Change, host autorun.Host) {
	before := new(tree.Walker).Walk(r.Folders...)
	a := applied{written: r.Written(), changed: map[string]bool{}, inFolder: map[string][]tree.Change{}}
	for _, c := range changes {
		a.changed[c.Path], a.inFolder[path.Dir(c.Path)] = true, append(a.inFolder[path.Dir(c.Path)], c)
	}
	var after tree.Snapshot
	for _, root := range before.Roots {
		after.Roots = append(after.Roots, a.folder(root.Name, root))
	}
	r.markWatched(changes)
	autorun.MarkRunByHost(autorun.Tree{Snapshot: before, Source: tree.Live{}}, autorun.Tree{Snapshot: after, Source: tree.Redirect(a.source)}, changes, joinHosts(r.Host, host))
}

// joinHosts returns the union of two set-ups.
func joinHosts(a, b autorun.Host) autorun.Host {
	return autorun.Host{Home: cmp.Or(b.Home, a.Home), Path: union(a.Path, b.Path), GitConfigs: union(a.GitConfigs, b.GitConfigs), Policies: union(a.Policies, b.Policies)}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// applied is the real folders as they would be with every change made.
type applied struct {
	written  tree.Source
	changed  map[string]bool
	inFolder map[string][]tree.Change
}

// folder returns the node n at a real path with the changes beneath it.
func (a applied) folder(dir string, n tree.Node) tree.Node {
	var children []tree.Node
	for _, child := range n.Children {
		if !a.changed[dir+"/"+child.Name] {
			children = append(children, child)
		}
	}
	for _, c := range a.inFolder[dir] {
		child := tree.Node{Name: path.Base(c.Path), Stat: c.To.Stat}
		if child.IsDir() {
			child.Children = n.Child(child.Name).Children
		}
		if child.Exists() {
			children = append(children, child)
		}
	}
	slices.SortFunc(children, func(a, b tree.Node) int { return strings.Compare(a.Name, b.Name) })
	for i, child := range children {
		if child.IsDir() {
			children[i] = a.folder(dir+"/"+child.Name, child)
		}
	}
	n.Children = children
	return n
}

func (a applied) source(file string, _ tree.Node) (tree.Source, string) {
	if a.changed[file] {
		return a.written, file
	}
	return tree.Live{}, file
}
