package tree

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Action is what a change does to its path.
type Action string

// The actions. A renamed file is an added one and a deleted one that name each other.
const (
	Added    Action = "added"
	Modified Action = "modified"
	Deleted  Action = "deleted"
)

// Change is one path that differs between two trees.
type Change struct {
	// Path is the real, absolute one.
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Old and New are missing where there is nothing.
	Old Summary `json:"old,omitzero"`
	New Summary `json:"new,omitzero"`
	// Pair is the other name of a file that was renamed.
	Pair string `json:"pair,omitzero"`
	// RunByHost says that the host's own tools would execute or obey it.
	RunByHost bool `json:"careful"`
	// Conflict says that the real path has changed since the run saw it.
	Conflict bool `json:"conflict"`

	From Node `json:"-"`
	To   Node `json:"-"`
}

// Summary is one side of a change, as it is reported.
type Summary struct {
	// Type is "file", "folder", "link" or "special", and Mode is in octal.
	Type string `json:"type"`
	Mode string `json:"mode"`
	Size int64  `json:"size"`
}

func (s Stat) summary() Summary {
	if !s.Exists() {
		return Summary{}
	}
	t := Summary{Type: "special", Mode: fmt.Sprintf("%04o", s.Mode&Permissions)}
	switch s.Kind() {
	case unix.S_IFREG:
		t.Type, t.Size = "file", s.Size
	case unix.S_IFLNK:
		t.Type, t.Size = "link", s.Size
	case unix.S_IFDIR:
		t.Type = "folder"
	}
	return t
}

// NewChange returns the change from one node to another.
func NewChange(path string, from, to Node) Change {
	c := Change{Path: path, Action: Modified, Old: from.summary(), New: to.summary(), From: from, To: to}
	if !from.Exists() {
		c.Action = Added
	} else if !to.Exists() {
		c.Action = Deleted
	}
	return c
}

// Diff returns what turns one snapshot into another of the same roots. A folder comes
// directly before what is in it. Nothing is said of what is in a folder that is unread.
func Diff(from, to Snapshot) (changes []Change) {
	for i := range from.Roots {
		changes = diff(changes, "", &from.Roots[i], &to.Roots[i])
	}
	return changes
}

// ChangesToPut is the [Diff] to [Snapshot.With], at a cost that does not grow with the path's siblings.
func (s Snapshot) ChangesToPut(file string, n Node) []Change {
	top := file
	for s.Covers(path.Dir(top)) && top != "/" && !s.At(path.Dir(top)).IsDir() {
		top = path.Dir(top)
	}
	root := s.At(top)
	root.Name = top
	part := Snapshot{Roots: []Node{root}}
	return Diff(part, part.With(file, n))
}

func diff(changes []Change, dir string, from, to *Node) []Change {
	same := from.Stat == to.Stat && from.Digest == to.Digest || from.Same(*to)
	if same && !from.IsDir() {
		return changes
	}
	at := path.Join(dir, cmp.Or(from.Name, to.Name))
	if !same {
		changes = append(changes, NewChange(at, *from, *to))
	}
	a, b := from.Children, to.Children
	if from.Unread || to.Unread || len(a) > 0 && len(a) == len(b) && &a[0] == &b[0] {
		return changes
	}
	var nothing Node
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].Name < b[0].Name:
			changes, a = diff(changes, at, &a[0], &nothing), a[1:]
		case len(a) == 0 || a[0].Name != b[0].Name:
			changes, b = diff(changes, at, &nothing, &b[0]), b[1:]
		default:
			changes, a, b = diff(changes, at, &a[0], &b[0]), a[1:], b[1:]
		}
	}
	return changes
}

// PairRenames matches each added file with a deleted one of the same content.
// digest is asked only about files whose size is on both sides, and may not know.
func PairRenames(changes []Change, digest func(Change) Digest) {
	sizes := map[Action]map[int64]bool{Added: {}, Deleted: {}, Modified: {}}
	for _, c := range changes {
		sizes[c.Action][c.Old.Size+c.New.Size] = true
	}
	content := func(c Change, action Action) Digest {
		size := c.Old.Size + c.New.Size
		if c.Action != action || c.Old.Type+c.New.Type != "file" || size == 0 || !sizes[Added][size] || !sizes[Deleted][size] {
			return Digest{}
		}
		return digest(c)
	}
	gone := map[Digest][]*Change{}
	for i, c := range changes {
		if d := content(c, Deleted); d != (Digest{}) {
			gone[d] = append(gone[d], &changes[i])
		}
	}
	for i, c := range changes {
		if d := content(c, Added); len(gone[d]) > 0 {
			from := gone[d][0]
			gone[d], from.Pair, changes[i].Pair = gone[d][1:], c.Path, from.Path
		}
	}
}

// Beneath reports whether a change, under either of its names, is at or beneath one of some paths.
func (c Change) Beneath(paths []string) bool {
	return Within(c.Path, paths) || c.Pair != "" && Within(c.Pair, paths)
}

// Within reports whether a path is at or beneath one of roots.
func Within(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return policy.Within(path, root) })
}

// Select returns the wanted changes. It also makes the folders that lead to what it
// takes, and keeps those that hold what it leaves.
func Select(all []Change, wanted func(Change) bool) []Change {
	taken, needed, kept := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, c := range slices.Backward(all) { // what is in a folder comes before it
		taken[c.Path] = wanted(c) && (c.To.IsDir() || !kept[c.Path]) || needed[c.Path] && !c.From.IsDir()
		if dir := path.Dir(c.Path); taken[c.Path] {
			needed[dir] = needed[dir] || c.To.Exists()
		} else {
			kept[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(c Change) bool { return !taken[c.Path] })
}

var gitObject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/objects/([0-9a-f]{2}(/[0-9a-f]{38,62})?|pack/pack-[0-9a-f]{40,64}\.(pack|idx|rev|bitmap|mtimes))$`)
})

// IsGitObject reports whether a change is to git's store of objects, by a name and of a kind that git gives them.
func (c Change) IsGitObject() bool {
	if !strings.Contains(c.Path, "/objects/") || !gitObject().MatchString(c.Path) {
		return false
	}
	n := c.To
	if !n.Exists() {
		n = c.From
	}
	if len(path.Base(c.Path)) == 2 {
		return n.IsDir()
	}
	return n.IsFile() && n.Mode&0o7111 == 0
}
