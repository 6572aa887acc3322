package autorun

import (
	"path"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	// maxText is the size of the largest file that is judged by its content, but for an index.
	maxText = 16 << 20
	// maxLinks is the kernel's own limit on the links in one path.
	maxLinks = 40
)

// Tree is a snapshot with its content. Beyond its roots it shows the host as it is now.
type Tree struct {
	tree.Snapshot
	Source tree.Source
}

func (t Tree) node(file string) tree.Node {
	if t.Covers(file) {
		return t.At(file)
	}
	return tree.Node{Stat: tree.StatOf(file)}
}

func (t Tree) read(file string, most int64) ([]byte, error) {
	if t.Covers(file) {
		return tree.Read(t.Source, file, t.At(file), most)
	}
	return tree.Read(tree.Live{}, file, t.node(file), most)
}

// Text returns a file's content or a link's target, and "" if there is none to be had.
func (t Tree) Text(file string) string {
	text, _ := t.read(file, maxText)
	return string(text)
}

// resolve returns where a name leads from a real folder, and the links on the way.
func (t Tree) resolve(from, name string) (real string, links []string) {
	if path.IsAbs(name) {
		from = "/"
	}
	for real = from; name != "" && len(links) <= maxLinks; {
		var first string
		first, name, _ = strings.Cut(name, "/")
		next := path.Join(real, first)
		if !t.node(next).IsLink() {
			real = next
			continue
		}
		links, name = append(links, next), t.Text(next)+"/"+name
		if path.IsAbs(name) {
			real = "/"
		}
	}
	return real, links
}

// follow returns the content of the file that a name leads to.
func (t Tree) follow(from, name string) string {
	real, _ := t.resolve(from, name)
	return t.Text(real)
}
