package disk

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

type disk struct {
	root *os.Root
	// pinned has the paths that an app may see through a mount of the very file.
	pinned map[string]bool
}

func open(root string, pinned map[string]bool) (fsdoor.Target, error) {
	if root == "" {
		return nil, errors.New("sharness.fs.disk needs a root, the folder that it serves: give --root DIR")
	}
	dir, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	return &disk{dir, pinned}, nil
}

// find returns what is at p and its open folder, which the caller closes.
func (d *disk) find(p string) (*os.Root, fs.FileInfo, error) {
	dir, err := d.walk(path.Dir(p), fail)
	if err != nil {
		return nil, nil, err
	}
	info, err := lstat(dir, path.Base(p))
	if err != nil {
		return nil, nil, errors.Join(err, dir.Close())
	}
	return dir, info, nil
}

func describe(info fs.FileInfo) fsdoor.Info {
	if info.IsDir() {
		return fsdoor.Info{Name: info.Name(), Folder: true}
	}
	return fsdoor.Info{Name: info.Name(), Size: info.Size(), Executable: info.Mode()&0o111 != 0}
}

// Open looks again if another program replaced the file meanwhile, which at first looks like a link.
func (d *disk) Open(p string) (info fsdoor.Info, content fsdoor.Content, err error) {
	const looks = 8
	for range looks {
		if info, content, err = d.open(p); !errors.Is(err, fsdoor.ErrLink) {
			break
		}
	}
	return info, content, err
}

func (d *disk) open(p string) (fsdoor.Info, fsdoor.Content, error) {
	dir, info, err := d.find(p)
	if err != nil {
		return fsdoor.Info{}, nil, err
	}
	defer dir.Close()
	if info.IsDir() {
		return describe(info), nil, nil
	}
	file, info, err := openFile(dir, info, os.O_RDONLY)
	if err != nil {
		return fsdoor.Info{}, nil, err
	}
	described := describe(info)
	if size, torn := wholeSize(file, info.Size()); torn {
		described.Size = size
		_ = d.appending(p, func(*os.Root, *os.File, fs.FileInfo) error { return nil }) // cuts it off, if the door may write
	}
	return described, file, nil
}

func (d *disk) List(folder string) ([]fsdoor.Info, error) {
	dir, err := d.walk(folder, fail)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	self, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	names, err := self.Readdirnames(-1)
	var infos []fsdoor.Info
	for _, name := range names {
		if info, err := lstat(dir, name); err == nil {
			infos = append(infos, describe(info))
		}
	}
	return infos, err
}

func (d *disk) Mkdir(p string) error {
	dir, err := d.walk(p, create)
	if err != nil {
		return err
	}
	return dir.Close()
}

func (d *disk) Remove(p string) error {
	dir, info, err := d.find(p)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Remove(info.Name()); errors.Is(err, syscall.ENOTEMPTY) {
		return fsdoor.ErrNotEmpty
	} else if err != nil {
		return err
	}
	return syncFolder(dir)
}
