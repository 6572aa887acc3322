package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Opener gives the owner back the access that an app has removed by chmod(2), which would
// otherwise hide a file from a walk but not from git. Each true mode is first written to a
// journal, as a line of an octal mode, an inode and a quoted path, so that a kill loses none.
type Opener struct {
	journal string
	uid     uint32
	inUse   atomic.Bool

	mu     sync.Mutex
	closed map[uint64]savedMode // by inode
}

type savedMode struct {
	mode uint32
	path string
}

// NewOpener returns an opener that knows what its journal has, if that exists.
func NewOpener(journal string) (*Opener, error) {
	o := &Opener{journal: journal, uid: uint32(os.Geteuid()), closed: map[uint64]savedMode{}}
	text, err := os.ReadFile(journal)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	for line := range strings.Lines(string(text)) {
		var c savedMode
		var inode uint64
		if _, err := fmt.Sscanf(line, "%o %d %q", &c.mode, &inode, &c.path); err == nil { // a line that was cut short was never acted on
			o.closed[inode] = c
			o.inUse.Store(true)
		}
	}
	return o, err
}

// accessibleMode returns the mode with which its owner can read a file or list a folder.
func accessibleMode(mode uint32) uint32 {
	switch mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return mode | unix.S_IRUSR | unix.S_IXUSR
	case unix.S_IFREG:
		return mode | unix.S_IRUSR
	}
	return mode
}

// Stat is [StatOf] as a walk would have it: what is there is made readable, and has its true mode.
func (o *Opener) Stat(name string) Stat {
	e, err := Reach(name)
	if err != nil {
		return Stat{}
	}
	defer e.Close()
	return o.open(e, path.Dir(name))
}

// open makes an entry of the folder dir readable if it can, and returns it with its true mode.
func (o *Opener) open(e Entry, dir string) Stat {
	if accessibleMode(e.Mode) != e.Mode && e.UID == o.uid && o.uid != 0 {
		if o.journalMode(e.Inode, savedMode{e.Mode, path.Join(dir, e.Name)}) == nil && e.Chmod(accessibleMode(e.Mode)) == nil {
			now, _ := Look(e.Dir, e.Name) // if it is gone, it counts as changed
			e.Ctime = now.Ctime
		}
		return e.Stat
	}
	if !o.inUse.Load() {
		return e.Stat
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if c, ok := o.closed[e.Inode]; ok && accessibleMode(c.mode) == e.Mode {
		e.Mode = c.mode
	}
	return e.Stat
}

func (o *Opener) journalMode(inode uint64, c savedMode) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	f, err := os.OpenFile(o.journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "\n%o %d %q\n", c.mode, inode, c.path)
	o.closed[inode] = c
	o.inUse.Store(true)
	return errors.Join(err, f.Close())
}

// Close gives everything its true mode again, unless it has been given another since.
// It goes upwards, since a mode can close a folder.
func (o *Opener) Close() (failure error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.inUse.Load() {
		return nil
	}
	upwards := func(a, b uint64) int { return cmp.Compare(o.closed[b].path, o.closed[a].path) }
	for _, inode := range slices.SortedFunc(maps.Keys(o.closed), upwards) {
		c := o.closed[inode]
		e, err := Reach(c.path)
		if err != nil {
			continue // it is gone, or an earlier try has closed the way to it
		}
		if e.Inode == inode && e.Mode == accessibleMode(c.mode)|e.Mode&unix.S_IWUSR {
			failure = errors.Join(failure, e.Chmod(c.mode))
		}
		e.Close()
	}
	clear(o.closed)
	o.inUse.Store(false)
	return errors.Join(failure, os.Remove(o.journal))
}
