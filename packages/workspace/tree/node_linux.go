package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Digest names a content. The zero value names none.
type Digest [sha256.Size]byte

// String returns the digest in hex.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(d)) {
		return errors.New("a digest has the wrong length")
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// Storage says how a node's content is kept.
type Storage uint8

// The kinds of storage.
const (
	Unsaved Storage = iota
	Copied          // Digest is the content's
	ByLink          // by a hard link, which survives a deletion but not a write; Digest names the inode
)

// Node is what was at one path. The zero value is nothing.
type Node struct {
	Name string `json:"-"`
	Stat
	Digest Digest  `json:"digest,omitzero"`
	Kept   Storage `json:"kept,omitzero"`
	// Unread says that the folder could not be listed.
	Unread bool `json:"-"`
	// Children are in the order of their names. Trees share them, so they are never changed.
	Children []Node `json:"-"`
}

// Same reports whether two nodes have the same mode and content. A folder's entries are not part of it.
func (n Node) Same(other Node) bool {
	switch {
	case n.Mode != other.Mode:
		return false
	case !n.HasContent():
		return true
	case n.Kept == Copied && other.Kept == Copied:
		return n.Digest == other.Digest
	}
	// utimensat(2) can forge mtime but not ctime. link(2) changes ctime, so it is ignored for a file kept by a link.
	return n.Unchanged(other.Stat) && (n.Ctime == other.Ctime || n.Kept == ByLink || other.Kept == ByLink)
}

func (n *Node) indexOf(name string) (int, bool) {
	return slices.BinarySearchFunc(n.Children, name, func(child Node, name string) int { return strings.Compare(child.Name, name) })
}

// Child returns an entry of a folder.
func (n *Node) Child(name string) Node {
	if i, ok := n.indexOf(name); ok {
		return n.Children[i]
	}
	return Node{}
}

// Visit calls visit for each entry of the folder at path, and goes into those for which
// it returns true. It is given the entry's folder, so that a file costs no allocation.
func (n *Node) Visit(path string, visit func(dir string, n *Node) bool) {
	for i := range n.Children {
		child := &n.Children[i]
		if visit(path, child) && len(child.Children) > 0 {
			child.Visit(path+"/"+child.Name, visit)
		}
	}
}

func (n Node) with(rel string, put Node) Node {
	if rel == "" {
		put.Name = n.Name
		return put
	}
	name, rest, _ := strings.Cut(rel, "/")
	if !n.IsDir() && !put.Exists() {
		return n
	} else if !n.IsDir() {
		n = Node{Name: n.Name, Stat: Stat{Mode: newFolder, UID: put.UID, GID: put.GID}}
	}
	i, found := n.indexOf(name)
	n.Children = slices.Clone(n.Children)
	if !found {
		n.Children = slices.Insert(n.Children, i, Node{Name: name})
	}
	n.Children[i] = n.Children[i].with(rest, put)
	if !n.Children[i].Exists() {
		n.Children = slices.Delete(n.Children, i, i+1)
	}
	return n
}

// newFolder is the mode of a folder that [Snapshot.With] has to make.
const newFolder = 0o040755

// Snapshot is some folders, of which none lies in another, at one time.
type Snapshot struct {
	// Roots have their real paths as their names.
	Roots []Node
	// Taken is when the walk began, in nanoseconds.
	Taken int64
}

// Covers reports whether a path lies in one of the roots.
func (s Snapshot) Covers(path string) bool {
	return slices.ContainsFunc(s.Roots, func(root Node) bool { return policy.Within(path, root.Name) })
}

// At returns what was at a path.
func (s Snapshot) At(path string) Node {
	for _, n := range s.Roots {
		if !policy.Within(path, n.Name) {
			continue
		}
		for name := range strings.SplitSeq(path[len(n.Name):], "/") {
			if name != "" {
				n = n.Child(name)
			}
		}
		return n
	}
	return Node{}
}

// With returns the snapshot with n at a path, and with the folders that lead there.
func (s Snapshot) With(path string, n Node) Snapshot {
	s.Roots = slices.Clone(s.Roots)
	for i, root := range s.Roots {
		if policy.Within(path, root.Name) {
			s.Roots[i] = root.with(strings.TrimPrefix(path[len(root.Name):], "/"), n)
		}
	}
	return s
}

// Visit is [Node.Visit] for every root.
func (s Snapshot) Visit(visit func(dir string, n *Node) bool) {
	for i := range s.Roots {
		s.Roots[i].Visit(s.Roots[i].Name, visit)
	}
}

// Folders yields every folder with its path, the roots included.
func (s Snapshot) Folders() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		more := true
		for i := range s.Roots {
			root := &s.Roots[i]
			more = more && yield(root.Name, root)
			root.Visit(root.Name, func(dir string, n *Node) bool {
				more = more && (!n.IsDir() || yield(dir+"/"+n.Name, n))
				return more
			})
		}
	}
}

// Identical reports whether two lists of nodes are the same in every field, times and inodes too.
func Identical(a, b []Node) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		x, y := &a[i], &b[i]
		if x.Stat != y.Stat || x.Name != y.Name || x.Digest != y.Digest || x.Kept != y.Kept || x.Unread != y.Unread || !Identical(x.Children, y.Children) {
			return false
		}
	}
	return true
}
