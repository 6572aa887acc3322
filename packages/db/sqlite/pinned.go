package sqlite

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// pinned is SQLite's view of a folder that an app can reach. The app is kept from
// the files that were masked at its launch, and from no others, so those are the
// only ones that SQLite gets. It empties them where it would delete them.
type pinned struct {
	vfs.VFSFilename
	name, database string
	// files stay open, so that no other file can take their numbers.
	files map[string]*os.File
	// refusal is why a file was last withheld, which SQLite's own error does not say.
	refusal error
}

func pin(database string, masked map[string]uint64) (*pinned, error) {
	p := &pinned{VFSFilename: vfs.Find("os").(vfs.VFSFilename), name: rand.Text(), database: database, files: map[string]*os.File{}}
	for name, number := range masked {
		file, err := os.Open(name)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		p.files[name] = file
		if inode(file) != number {
			delete(p.files, name)
			file.Close()
		}
	}
	vfs.Register(p.name, p)
	return p, nil
}

// holds reports whether a name still leads to the file that it did at the start.
func (p *pinned) holds(name string) bool {
	then, err := p.files[name].Stat()
	now, nowErr := os.Lstat(name)
	return err == nil && nowErr == nil && os.SameFile(then, now)
}

func (p *pinned) withhold(name string) error {
	p.refusal = fmt.Errorf("another program has replaced or removed %s, so the app may be able to reach it and the door will not use it; "+
		"launch again, or keep the database where the app has no access", filepath.Base(name))
	return sqlite3.CANTOPEN
}

// Access takes an empty companion for an absent one, as SQLite's own view does. A
// log that has appeared is ignored: a database that needs one says so itself.
func (p *pinned) Access(name string, flags vfs.AccessFlag) (bool, error) {
	if flags != vfs.ACCESS_EXISTS || name == p.database {
		return p.VFSFilename.Access(name, flags)
	}
	info, err := os.Lstat(name)
	return err == nil && info.Size() > 0 && (p.holds(name) || strings.HasSuffix(name, "-journal")), nil
}

func (p *pinned) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	path := name.String()
	if path == "" { // a temporary file
		return p.VFSFilename.OpenFilename(name, flags)
	} else if shm := p.database + "-shm"; flags&vfs.OPEN_WAL != 0 && !p.holds(shm) {
		return nil, flags, p.withhold(shm)
	} else if !p.holds(path) {
		return nil, flags, p.withhold(path)
	}
	file, flags, err := p.VFSFilename.OpenFilename(name, flags&^(vfs.OPEN_CREATE|vfs.OPEN_EXCLUSIVE))
	if err == nil && !p.opened(path, file) {
		return nil, flags, errors.Join(p.withhold(path), file.Close())
	}
	return file, flags, err
}

// opened looks at the open file itself, since a name can change between two calls.
func (p *pinned) opened(name string, file vfs.File) bool {
	stater, ok := file.(interface{ Stat() (os.FileInfo, error) })
	if !ok {
		return false
	}
	then, err := p.files[name].Stat()
	now, nowErr := stater.Stat()
	return err == nil && nowErr == nil && os.SameFile(then, now)
}

// Delete is how a transaction commits, so the emptying is synced.
func (p *pinned) Delete(name string, _ bool) error {
	if !p.holds(name) {
		return p.withhold(name)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func (p *pinned) close() {
	vfs.Unregister(p.name)
	for _, file := range p.files {
		file.Close()
	}
}
