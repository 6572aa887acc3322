package disk

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// missing says what a walk does about a folder that does not exist.
type missing int

const (
	fail missing = iota
	create
	stopShort
)

// walk opens a folder one name at a time. os.Root keeps each step inside the root,
// but would follow a symlink there, so each is checked as well.
func (d *disk) walk(folder string, onMissing missing) (*os.Root, error) {
	dir, err := d.root.OpenRoot(".")
	if err != nil || folder == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(folder, "/") {
		next, err := enter(dir, name)
		if errors.Is(err, fs.ErrNotExist) && onMissing == stopShort {
			break
		} else if errors.Is(err, fs.ErrNotExist) && onMissing == create {
			next, err = makeAndEnter(dir, name)
		}
		_ = dir.Close()
		if err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

func enter(dir *os.Root, name string) (*os.Root, error) {
	named, err := lstat(dir, name)
	if err != nil {
		return nil, err
	} else if !named.IsDir() {
		return nil, fsdoor.ErrNotFolder
	}
	// With "/." the name is opened as a folder, so a pipe put in its place cannot block.
	next, err := dir.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := next.Stat("."); err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(fsdoor.ErrLink, next.Close())
	}
	return next, nil
}

func makeAndEnter(dir *os.Root, name string) (*os.Root, error) {
	if err := dir.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := syncFolder(dir); err != nil {
		return nil, err
	}
	return enter(dir, name)
}

// lstat describes a folder, or a regular file that has no other name.
func lstat(dir *os.Root, name string) (fs.FileInfo, error) {
	info, err := dir.Lstat(name)
	if err == nil && !plain(info) {
		return nil, fsdoor.ErrLink
	}
	return info, err
}

func plain(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return info.IsDir() || ok && info.Mode().IsRegular() && stat.Nlink <= 1
}

// openFile opens the file that lstat described, and nothing put in its place since.
func openFile(dir *os.Root, named fs.FileInfo, flag int) (*os.File, fs.FileInfo, error) {
	file, err := dir.OpenFile(named.Name(), flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	opened, err := file.Stat()
	if err != nil || !os.SameFile(named, opened) || !plain(opened) {
		return nil, nil, errors.Join(fsdoor.ErrLink, file.Close())
	}
	return file, opened, nil
}

func syncFolder(dir *os.Root) error {
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}
