package tree

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Source has the content of a tree's files and links.
type Source interface {
	// Open opens the regular file that n stands for, at a path of the tree.
	Open(path string, n Node) (*os.File, error)
	// Target returns where such a link leads.
	Target(path string, n Node) (string, error)
}

// Live is the [Source] of the files as they are now.
type Live struct{}

// Open implements [Source].
func (Live) Open(path string, _ Node) (*os.File, error) {
	e, err := Reach(path)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	return e.Open()
}

// Target implements [Source].
func (Live) Target(path string, _ Node) (string, error) {
	e, err := Reach(path)
	if err != nil {
		return "", err
	}
	defer e.Close()
	return e.Target()
}

// Redirect is a [Source] that says in which other, and at which path, each content is.
type Redirect func(path string, n Node) (from Source, at string)

// Open implements [Source].
func (r Redirect) Open(path string, n Node) (*os.File, error) {
	from, at := r(path, n)
	return from.Open(at, n)
}

// Target implements [Source].
func (r Redirect) Target(path string, n Node) (string, error) {
	from, at := r(path, n)
	return from.Target(at, n)
}

// Read returns a file's content or a link's target, and nothing for anything else.
// A file of more than most bytes is an error.
func Read(from Source, path string, n Node, most int64) ([]byte, error) {
	if n.IsLink() {
		target, err := from.Target(path, n)
		return []byte(target), err
	} else if !n.IsFile() {
		return nil, nil
	}
	tooLarge := fmt.Errorf("it has more than %d bytes", most)
	if n.Size > most {
		return nil, tooLarge
	}
	f, err := from.Open(path, n)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, most+1))
	if int64(len(text)) > most {
		return nil, tooLarge
	}
	return text, err
}

// Copy fills an empty file with another's content. It shares the blocks where the
// file system can, and otherwise keeps the holes.
func Copy(to, from *os.File) error {
	if unix.IoctlFileClone(int(to.Fd()), int(from.Fd())) == nil {
		return nil
	}
	info, err := from.Stat()
	if err != nil {
		return err
	}
	at := int64(0)
	for at < info.Size() {
		start, err := from.Seek(at, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) { // only a hole is left
			return to.Truncate(info.Size())
		} else if err != nil {
			return err
		}
		at, err = from.Seek(start, unix.SEEK_HOLE)
		if err == nil {
			err = copyRange(to, from, start, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyRange(to, from *os.File, start, end int64) error {
	if _, err := from.Seek(start, io.SeekStart); err != nil {
		return err
	}
	if _, err := to.Seek(start, io.SeekStart); err != nil {
		return err
	}
	_, err := io.Copy(to, io.LimitReader(from, end-start))
	return err
}
