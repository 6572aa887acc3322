package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

func (d *disk) Write(p string, content *io.SectionReader, executable bool) error {
	return d.write(p, content, executable, false)
}

// write with fresh gives [fsdoor.ErrChanged] if there is a file already.
func (d *disk) write(p string, content *io.SectionReader, executable, fresh bool) error {
	dir, err := d.walk(path.Dir(p), create)
	if err != nil {
		return err
	}
	defer dir.Close()
	next := draft{dir: dir, name: tempName(), content: []*io.SectionReader{content}, mode: 0o666, fresh: fresh}
	switch old, err := lstat(dir, path.Base(p)); {
	case err == nil && old.IsDir():
		return fsdoor.ErrIsFolder
	case err == nil:
		next.mode, next.exact = old.Mode()&0o666, true
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if executable {
		next.mode |= next.mode&0o444>>2 | 0o100
	}
	if err := next.replace(path.Base(p)); err != nil {
		return err
	}
	return syncFolder(dir)
}

// replace writes the draft, and gives it a file's name in one step.
func (d draft) replace(name string) error {
	err := d.writeUnnamed()
	if errors.Is(err, errors.ErrUnsupported) {
		err = d.writeNamed()
	}
	if err == nil {
		err = d.rename(name)
	}
	if err != nil {
		_ = d.dir.Remove(d.name)
	}
	return err
}

func (d draft) rename(name string) error {
	if !d.fresh {
		return d.dir.Rename(d.name, name)
	}
	folder, err := d.dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	err = unix.Renameat2(int(folder.Fd()), d.name, int(folder.Fd()), name, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) { // as on NFS; link(2) does not replace either
		err = d.dir.Link(d.name, name)
		_ = d.dir.Remove(d.name)
	}
	if errors.Is(err, fs.ErrExist) {
		return fsdoor.ErrChanged
	}
	return err
}

func tempName() string { return fsdoor.TempPrefix + rand.Text() }

// draft is a file's next content, made beside it under a temporary name.
type draft struct {
	dir     *os.Root
	name    string
	content []*io.SectionReader // its parts, in order
	mode    fs.FileMode
	exact   bool // the mode is the old file's, so the umask does not apply
	fresh   bool // it must replace no file
}

// writeUnnamed gives the draft its name only when it is complete, so a process
// that is killed while writing leaves nothing behind.
func (d draft) writeUnnamed() error {
	folder, err := d.dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	file, err := d.dir.OpenFile(".", os.O_WRONLY|unix.O_TMPFILE, d.mode)
	if err != nil {
		return errors.ErrUnsupported
	}
	defer file.Close()
	if err := d.fill(file); err != nil {
		return err
	}
	// The first way needs Linux 6.10 or a capability, and the second needs /proc.
	from, to := int(file.Fd()), int(folder.Fd())
	if unix.Linkat(from, "", to, d.name, unix.AT_EMPTY_PATH) != nil &&
		unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(from), to, d.name, unix.AT_SYMLINK_FOLLOW) != nil {
		return errors.ErrUnsupported
	}
	return nil
}

func (d draft) writeNamed() error {
	file, err := d.dir.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, d.mode)
	if err != nil {
		return err
	}
	defer file.Close()
	return d.fill(file)
}

func (d draft) fill(file *os.File) error {
	if d.exact {
		if err := file.Chmod(d.mode); err != nil {
			return err
		}
	}
	for _, part := range d.content {
		if _, err := io.Copy(file, io.NewSectionReader(part, 0, part.Size())); err != nil {
			return err
		}
	}
	return file.Sync()
}

// Spool makes a file with no name in the nearest folder above p that exists.
func (d *disk) Spool(p string) (fsdoor.Spool, error) {
	dir, err := d.walk(path.Dir(p), stopShort)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if file, err := dir.OpenFile(".", os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	name := tempName()
	file, err := dir.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := dir.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
