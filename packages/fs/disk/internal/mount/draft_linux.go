package mount

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Editor decides on a draft, by the path that it has at the time.
type Editor interface {
	// Outdated reports whether another writer has changed the file since the last Refill or Commit.
	Outdated(path string) bool
	// Refill starts the buffer afresh from the file, or with emptied, from nothing.
	Refill(ctx context.Context, path string) (stat syscall.Stat_t, emptied bool, err error)
	// Screen may refuse a change early. The draft has grown to size, and has the piece in it.
	Screen(path string, size int64, piece []byte) error
	// Commit makes content the file's, or refuses it.
	Commit(ctx context.Context, path string, content *io.SectionReader, mode uint32) error
	// Close is called, perhaps twice, once nothing more will be committed.
	Close()
}

// Drafts are a tree's files that are open for writing and judged as a whole. The
// real file stays as it is until a draft is closed and accepted. A draft with nothing
// unsaved follows the file. One with something unsaved is refused if the file changes.
type Drafts struct {
	// Real describes the real file.
	Real func(path string) (syscall.Stat_t, error)

	mu   sync.Mutex // guards open, and each draft's path, stat and unsaved
	open []*Draft
}

// Draft is a [File] whose content is the next one of a path.
type Draft struct {
	all     *Drafts
	path    string // empty once the file has been removed
	stat    syscall.Stat_t
	unsaved bool // written or emptied, for those who cannot wait for mu

	mu     sync.Mutex // guards the rest, and is taken before the list's
	editor Editor
	buffer *os.File
	most   int64
	// A shell closes a descriptor before it writes to the copy, so a close commits only
	// what was written. A file that is only emptied or made waits for its release.
	written, emptied bool
	refused          error
}

// Start returns a draft of at most most bytes. buffer has the first stat.Size of them.
// With emptied, it differs from the file already.
func (all *Drafts) Start(path string, stat syscall.Stat_t, emptied bool, buffer *os.File, most int64, editor Editor) *Draft {
	d := &Draft{all: all, path: path, stat: stat, editor: editor, buffer: buffer, most: most, emptied: emptied, unsaved: emptied}
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.open, func(other *Draft) bool { return other.path == path }); i >= 0 {
		d.stat.Ino = all.open[i].stat.Ino
	}
	all.open = append(all.open, d)
	return d
}

// of returns a path's drafts, or for "." all of them.
func (all *Drafts) of(path string) []*Draft {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(all.open), func(d *Draft) bool { return d.path != path && path != "." })
}

// Stat describes a path that has drafts: by the latest that is unsaved, or else by the real file.
// The inode's number stays that of the first, since SQLite takes another for a sign that its file was moved.
func (all *Drafts) Stat(path string) (_ syscall.Stat_t, found bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	var inode uint64
	for _, d := range slices.Backward(all.open) {
		if d.path == path && d.unsaved {
			return d.stat, true
		} else if d.path == path {
			inode, found = d.stat.Ino, true
		}
	}
	if !found {
		return syscall.Stat_t{}, false
	}
	stat, err := all.Real(path)
	stat.Ino = inode
	return stat, err == nil
}

// In returns the names of the drafts in a folder.
func (all *Drafts) In(folder string) (names []string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, d := range all.open {
		if name, ok := strings.CutPrefix(d.path, folder+"/"); ok && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names
}

// CommitPending commits what a path's drafts hold, before something else is done to the
// file, since a release may arrive late. For "." it commits the files that were only emptied.
func (all *Drafts) CommitPending(ctx context.Context, path string) {
	for _, d := range all.of(path) {
		d.mu.Lock()
		if d.emptied && !d.written || d.written && path != "." {
			_ = d.commit(ctx) // the editor has logged it, and the draft's own close reports it
		}
		d.mu.Unlock()
	}
}

// Remove calls remove while no draft of the path can be committed, and then drops
// them, so that a late release does not bring the file back.
func (all *Drafts) Remove(path string, remove func(drafted bool) error) error {
	drafts := all.of(path)
	for _, d := range drafts {
		d.mu.Lock()
		defer d.mu.Unlock()
	}
	if err := remove(len(drafts) > 0); err != nil {
		return err
	}
	all.Move(path, "")
	for _, d := range drafts {
		d.editor.Close()
	}
	return nil
}

// Move has a path's drafts follow a rename, or with an empty to, a removal.
func (all *Drafts) Move(from, to string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, d := range all.open {
		switch d.path {
		case from:
			d.path = to
		case to:
			d.path = ""
		}
	}
}

// Chmod changes the mode that a path's drafts will be committed with.
func (all *Drafts) Chmod(path string, mode uint32) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, d := range all.open {
		if d.path == path {
			d.stat.Mode = unix.S_IFREG | mode&0o777
		}
	}
}

func (d *Draft) now() (path string, stat syscall.Stat_t) {
	d.all.mu.Lock()
	defer d.all.mu.Unlock()
	return d.path, d.stat
}

// Stat describes the draft.
func (d *Draft) Stat() (syscall.Stat_t, error) {
	path, stat := d.now()
	if current, found := d.all.Stat(path); found && path != "" {
		return current, nil
	}
	return stat, nil
}

// refresh takes another writer's change, unless the draft has one of its own. The caller holds mu.
func (d *Draft) refresh(ctx context.Context) error {
	path, _ := d.now()
	if path == "" || d.written || d.refused != nil || !d.editor.Outdated(path) {
		return nil
	}
	stat, emptied, err := d.editor.Refill(ctx, path)
	if err != nil {
		return err
	}
	d.all.mu.Lock()
	defer d.all.mu.Unlock()
	stat.Ino = d.stat.Ino
	d.stat, d.emptied, d.unsaved = stat, emptied, emptied
	return nil
}

// ReadAt reads the draft.
func (d *Draft) ReadAt(buffer []byte, offset int64) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.refused != nil { // the buffer has what the file never got
		return 0, d.refused
	} else if err := d.refresh(context.Background()); err != nil {
		return 0, err
	}
	return d.buffer.ReadAt(buffer, offset)
}

// Write changes the draft. After one refusal, nothing of it reaches the file.
func (d *Draft) Write(ctx context.Context, data []byte, offset int64, appending bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.refresh(ctx); err != nil {
		return err
	}
	_, stat := d.now()
	if appending {
		offset = stat.Size
	}
	return d.change(max(stat.Size, offset+int64(len(data))), data, offset)
}

// Truncate changes the draft's size.
func (d *Draft) Truncate(ctx context.Context, size int64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.refresh(ctx); err != nil {
		return err
	}
	return d.change(size, nil, size)
}

func (d *Draft) change(size int64, data []byte, offset int64) (err error) {
	switch {
	case d.refused != nil:
		return d.refused
	case size > d.most || offset > d.most:
		err = unix.EFBIG
	case data == nil:
		err = d.buffer.Truncate(size)
	default:
		_, err = d.buffer.WriteAt(data, offset)
	}
	if path, _ := d.now(); err == nil && path != "" {
		err = d.editor.Screen(path, size, data)
	}
	d.refused, d.written = err, true
	if err == nil {
		d.all.mu.Lock()
		defer d.all.mu.Unlock()
		d.stat.Size, d.unsaved = size, true
	}
	return err
}

// Flush commits what was written.
func (d *Draft) Flush(ctx context.Context, _ bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.written {
		return d.refused
	}
	return d.commit(ctx)
}

func (d *Draft) commit(ctx context.Context) (err error) {
	if path, stat := d.now(); path != "" && d.refused == nil {
		err = d.editor.Commit(ctx, path, io.NewSectionReader(d.buffer, 0, stat.Size), stat.Mode&0o777)
	}
	if err != nil && d.written {
		d.refused = err
	}
	d.written, d.emptied = false, false
	d.all.mu.Lock()
	defer d.all.mu.Unlock()
	d.unsaved = false
	if d.refused != nil {
		d.path = "" // so that the real file shows again
		d.editor.Close()
	}
	return d.refused
}

// Release commits a file that was only emptied or made.
func (d *Draft) Release(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.emptied || d.written {
		_ = d.commit(ctx) // nobody is left to tell but the log
	}
	d.editor.Close()
	_ = d.buffer.Close()
	d.all.mu.Lock()
	defer d.all.mu.Unlock()
	d.all.open = slices.DeleteFunc(d.all.open, func(other *Draft) bool { return other == d })
}
