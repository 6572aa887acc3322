// Package store keeps contents and snapshots in a folder, each under its digest, so
// that what has not changed is never stored again.
package store

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Store is the folder. It is a [tree.Source] for the nodes that it has saved.
type Store string

// Path returns where an object is, or would be.
func (s Store) Path(d tree.Digest) string {
	name := d.String()
	return string(s) + "/" + name[:2] + "/" + name[2:]
}

// Has reports whether a node's content is there, as far as its size and time tell. A
// crash can leave an object short, and a write can reach one that is only a link.
func (s Store) Has(n tree.Node) bool {
	if n.Kept == tree.Unsaved {
		return false
	}
	e, _ := tree.Look(unix.AT_FDCWD, s.Path(n.Digest)) // on an error it is nothing
	return e.Exists() && e.Size == n.Size && (n.Kept == tree.Copied || e.Mtime == n.Mtime)
}

func digestOf(r io.Reader) (d tree.Digest, size int64, err error) {
	sum := sha256.New()
	size, err = io.Copy(sum, r)
	return tree.Digest(sum.Sum(nil)), size, err
}

// add has fill write an object, which gets its name only when it is whole.
func (s Store) add(fill func(draft *os.File) (tree.Digest, error)) error {
	draft, err := os.OpenFile(filepath.Join(string(s), "draft-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	d, err := fill(draft)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = s.name(d, func(path string) error { return os.Rename(draft.Name(), path) })
	}
	if err != nil {
		os.Remove(draft.Name())
	}
	return err
}

func (s Store) name(d tree.Digest, give func(path string) error) error {
	err := give(s.Path(d))
	if errors.Is(err, fs.ErrNotExist) {
		_ = os.Mkdir(filepath.Dir(s.Path(d)), 0o700) // another may be making it
		err = give(s.Path(d))
	}
	return err
}

// Put gives a node this content.
func (s Store) Put(n *tree.Node, content []byte) error {
	saved := tree.Node{Stat: tree.Stat{Size: int64(len(content))}, Digest: sha256.Sum256(content), Kept: tree.Copied}
	if !s.Has(saved) {
		err := s.add(func(draft *os.File) (tree.Digest, error) {
			_, err := draft.Write(content)
			return saved.Digest, err
		})
		if err != nil {
			return err
		}
	}
	n.Size, n.Digest, n.Kept = saved.Size, saved.Digest, saved.Kept
	return nil
}

// Copy saves a file's content for its node.
func (s Store) Copy(n *tree.Node, f *os.File) (err error) {
	saved := tree.Node{Kept: tree.Copied}
	if saved.Digest, saved.Size, err = digestOf(io.LimitReader(f, n.Size+1)); err != nil {
		return err
	}
	if saved.Size != n.Size || !s.Has(saved) {
		err = s.add(func(draft *os.File) (_ tree.Digest, err error) {
			if err = tree.Copy(draft, f); err == nil { // the file may have been written to meanwhile
				saved.Digest, saved.Size, err = digestOf(io.NewSectionReader(draft, 0, 1<<62))
			}
			return saved.Digest, err
		})
	}
	if err == nil {
		n.Size, n.Digest, n.Kept = saved.Size, saved.Digest, saved.Kept
	}
	return err
}

func linkDigest(device, inode uint64) tree.Digest {
	return sha256.Sum256(fmt.Appendf(nil, "a hard link to inode %d of device %d", inode, device))
}

// Link keeps a file by a hard link, and brings its node up to date with that.
func (s Store) Link(n *tree.Node, f *os.File) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		return err
	}
	d := linkDigest(stat.Dev, stat.Ino)
	err := s.name(d, func(path string) error {
		return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", f.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
	})
	if err == nil || errors.Is(err, fs.ErrExist) {
		n.Digest, n.Kept, n.Linked, err = d, tree.ByLink, true, nil
	}
	return err
}

// HasLink reports whether one of a file's names is the store's own.
func (s Store) HasLink(device, inode uint64) bool {
	_, err := os.Lstat(s.Path(linkDigest(device, inode)))
	return err == nil
}

// ErrUnsaved is the error for a content that the store does not have.
var ErrUnsaved = errors.New("its content was not saved")

// Open implements [tree.Source]. It checks a copy against its digest.
func (s Store) Open(_ string, n tree.Node) (*os.File, error) {
	if !s.Has(n) {
		return nil, ErrUnsaved
	}
	f, err := os.Open(s.Path(n.Digest))
	if err != nil || n.Kept == tree.ByLink {
		return f, err
	}
	d, _, err := digestOf(io.NewSectionReader(f, 0, n.Size))
	if err == nil && d != n.Digest {
		err = fmt.Errorf("its saved copy, %s, is damaged", f.Name())
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Target implements [tree.Source].
func (s Store) Target(path string, n tree.Node) (string, error) {
	f, err := s.Open(path, n)
	if err != nil {
		return "", err
	}
	defer f.Close()
	target, err := io.ReadAll(f)
	return string(target), err
}

// Secure returns when the saved content of a node is on the disk, and safe from a sweep that is under way.
func (s Store) Secure(n tree.Node) error {
	if n.Kept == tree.Copied {
		if err := os.Chtimes(s.Path(n.Digest), time.Time{}, time.Now()); err != nil {
			return err
		}
	}
	for _, path := range []string{s.Path(n.Digest), filepath.Dir(s.Path(n.Digest))} {
		f, err := os.Open(path)
		if err == nil {
			err = errors.Join(f.Sync(), f.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Cost returns how much room removing a node's content would free. A hole takes none, and
// neither does a file that still has its name in a workspace.
func (s Store) Cost(n tree.Node) int64 {
	const small = 1 << 20
	var stat unix.Stat_t
	if n.Kept == tree.Copied && n.Size < small || unix.Lstat(s.Path(n.Digest), &stat) != nil {
		return min(n.Size, small)
	} else if n.Kept == tree.ByLink && stat.Nlink > 1 {
		return 0
	}
	return stat.Blocks * 512
}

// Sweep removes every object that is not needed, and the drafts of whoever was killed,
// unless they have been saved or secured since a time.
func (s Store) Sweep(needed func(tree.Digest) bool, since time.Time) error {
	return filepath.WalkDir(string(s), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var d tree.Digest
		if d.UnmarshalText([]byte(filepath.Base(filepath.Dir(path))+entry.Name())) == nil && needed(d) {
			return nil
		}
		e, err := tree.Look(unix.AT_FDCWD, path)
		if err != nil || !e.Exists() || e.Ctime >= since.UnixNano() {
			return err
		}
		return os.Remove(path)
	})
}
