package review

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// overlayAttribute starts the names of overlayfs's own, which an app can neither read nor set.
const overlayAttribute = "user.overlay."

// attribute returns one of those, of a path in an upper folder.
func attribute(file, name string) (value string, ok bool) {
	e, err := tree.Reach(file)
	if err != nil {
		return "", false
	}
	defer e.Close()
	buffer := make([]byte, 256)
	n, err := unix.Lgetxattr(e.ProcPath(), overlayAttribute+name, buffer)
	return string(buffer[:max(n, 0)]), err == nil
}

func isWhiteout(s tree.Stat) bool { return s.Kind() == unix.S_IFCHR }

// Written returns the source of each change's new side. [tree.Live] has the old one.
func (r *Review) Written() tree.Redirect {
	return func(file string, _ tree.Node) (tree.Source, string) { return tree.Live{}, r.upperPath(file) }
}

// locate returns the folder that a real path lies in, and the path from there.
func (r *Review) locate(file string) (folder int, rel string) {
	folder = slices.IndexFunc(r.Folders, func(top string) bool { return policy.Within(file, top) })
	return folder, strings.TrimPrefix(file[len(r.Folders[folder]):], "/")
}

func (r *Review) upperPath(file string) string {
	folder, rel := r.locate(file)
	return path.Join(r.part(folder, "upper"), rel)
}

// readUpper walks an upper folder. It first undoes each rename of a folder that the
// end of the run cut short, which has left some entries in a spare folder beside it.
func (r *Review) readUpper(folder int) (tree.Node, error) {
	isSpare := func(dir string) bool { return sandbox.RenameSpareKey(path.Base(dir)) != "" }
	// The opener must not note a path that is about to move.
	upper := (&tree.Walker{Opener: r.opener, Skip: isSpare}).Walk(r.part(folder, "upper"))
	skipped := false
	for dir, n := range upper.Folders() {
		spares := map[string][]string{}
		for _, child := range n.Children {
			if key := sandbox.RenameSpareKey(child.Name); key != "" && child.IsDir() {
				spares[key], skipped = append(spares[key], child.Name), true
			}
		}
		for _, child := range n.Children {
			if len(spares) == 0 || !child.IsDir() || child.Mode&unix.S_IRWXU != unix.S_IRWXU {
				continue
			}
			for _, spare := range spares[sandbox.RenameKey(child.Name)] {
				if err := moveBack(dir+"/"+spare, dir+"/"+child.Name); err != nil {
					return tree.Node{}, err
				}
			}
		}
	}
	if skipped {
		upper = (&tree.Walker{Opener: r.opener}).Walk(r.part(folder, "upper"))
	}
	return upper.Roots[0], nil
}

// moveBack empties a spare folder into the one that it was to replace. It can be
// repeated after a kill. An entry whose name has been taken since stays where it is.
func moveBack(spare, folder string) error {
	top := (&tree.Walker{Skip: func(dir string) bool { return dir != spare }}).Walk(spare).Roots[0]
	for _, n := range top.Children {
		if err := moveEntry(spare+"/"+n.Name, folder+"/"+n.Name); err != nil {
			return err
		}
	}
	e, err := tree.Reach(spare)
	if err == nil {
		_ = unix.Unlinkat(e.Dir, e.Name, unix.AT_REMOVEDIR) // if it stays, it is listed as added
		e.Close()
	}
	return err
}

func moveEntry(source, target string) (err error) {
	from, err := tree.Reach(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := tree.Reach(target)
	if err != nil {
		return err
	}
	defer to.Close()
	if to.Exists() && !isWhiteout(to.Stat) {
		return nil
	}
	if from.IsDir() {
		// It has all its entries, so those of the real folder must not show through.
		// Both that attribute and a change of parent need the right to write it.
		if err := from.Chmod(from.Mode | unix.S_IWUSR); err != nil {
			return err
		}
		if err := unix.Lsetxattr(from.ProcPath(), overlayAttribute+"opaque", []byte("y"), 0); err != nil {
			return errors.Join(err, from.Chmod(from.Mode))
		}
	}
	if to.Exists() {
		if err := unix.Unlinkat(to.Dir, to.Name, 0); err != nil {
			return err
		}
	}
	if err := unix.Renameat(from.Dir, from.Name, to.Dir, to.Name); err != nil || !from.IsDir() {
		return err
	}
	return to.Chmod(from.Mode)
}
