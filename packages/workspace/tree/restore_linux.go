package tree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// Temporary returns the name that a file has until it is whole. It is the same at every
// try of one piece of work, so that the next one can clear up after one that was killed.
func Temporary(work string) string { return ".sharness-apply-" + work }

// ErrChanged is wrapped by the error for a path that no longer holds a change's old side.
var ErrChanged = errors.New("it changed just now")

// Restorer makes changes real.
type Restorer struct {
	// Source has the content of each change's new side.
	Source Source
	// Temporary is from [Temporary], or the name of git's lock on the one file to replace.
	Temporary string
	// KeepTimes gives each file the modification time of its node, and not the present one.
	KeepTimes bool
	// Opener is the one that the real folder was walked with, if any. It is also told of
	// each mode that would close a folder. Without one, those are left in Closing.
	Opener *Opener
	// Closing has the modes that close a folder to its owner, by its path.
	Closing map[string]uint32
}

// Restore takes changes in the order of [Diff]. A path that has changed since it was
// looked at stops it. Each file is replaced at once, and nothing is deleted before all
// new content is in place, unless it is in the way.
func (r *Restorer) Restore(changes []Change) error {
	r.Closing = map[string]uint32{}
	for _, c := range inOrder(changes) {
		if err := r.apply(c); err != nil {
			return errors.Join(fmt.Errorf("%q cannot be written: %w", c.Path, err), r.setModes(accessibleMode))
		}
	}
	return r.setModes(accessibleMode)
}

// Close sets the modes that are left in Closing.
func (r *Restorer) Close() error { return r.setModes(func(mode uint32) uint32 { return mode }) }

// inOrder puts git's objects before whatever could name them, and deletes them last.
func inOrder(changes []Change) []Change {
	const inTheWay, folders, objects, files, deletions, oldObjects = 0, 1, 2, 3, 4, 5
	var stages [6][]Change
	replaced := map[string]bool{}
	for _, c := range changes {
		stage := files
		switch {
		case replaced[path.Dir(c.Path)]:
			stage, replaced[c.Path] = inTheWay, true
		case c.To.IsDir():
			stage = folders
		case c.To.Exists() && c.IsGitObject():
			stage = objects
		case !c.To.Exists() && (c.IsGitObject() || c.From.IsDir()):
			stage = oldObjects
		case !c.To.Exists():
			stage = deletions
		}
		replaced[c.Path] = replaced[c.Path] || c.From.IsDir() && c.To.Exists() && !c.To.IsDir()
		stages[stage] = append(stages[stage], c)
	}
	slices.Reverse(stages[inTheWay])
	slices.Reverse(stages[oldObjects])
	return slices.Concat(stages[:]...)
}

func (r *Restorer) apply(c Change) error {
	if c.To.IsDir() && c.From.IsDir() {
		r.Closing[c.Path] = c.To.Mode
		return nil
	}
	real, err := Reach(c.Path)
	if err != nil {
		return err
	}
	defer real.Close()
	if err := r.openParent(real.Dir, path.Dir(c.Path)); err != nil {
		return err
	}
	if c.To.Exists() && !c.To.IsDir() {
		return r.replace(c, real)
	}
	if err := r.clear(c, real); err != nil || !c.To.Exists() {
		return err
	}
	r.Closing[c.Path] = c.To.Mode
	if err := unix.Mkdirat(real.Dir, real.Name, c.To.Mode&0o777|unix.S_IRWXU); err != nil {
		return err
	}
	return setOwner(real, c.To.Stat)
}

// openParent makes a folder writable until the end, as the run must have done.
func (r *Restorer) openParent(dir int, at string) error {
	e, err := Look(dir, ".")
	if err != nil || e.Mode&unix.S_IWUSR != 0 {
		return err
	}
	mode := e.Mode
	if r.Opener != nil {
		mode = r.Opener.open(e, at).Mode
		if err := r.Opener.journalMode(e.Inode, savedMode{mode, at}); err != nil {
			return err
		}
	}
	r.Closing[at] = cmp.Or(r.Closing[at], mode)
	return chmod(dir, e.Mode|unix.S_IWUSR)
}

// unchanged repeats fstatat(2) just before the rename or unlink, to narrow the race with a writer.
func (r *Restorer) unchanged(c Change, real Entry) error {
	now, err := Look(real.Dir, real.Name)
	if r.Opener != nil {
		now.Stat = r.Opener.open(now, path.Dir(c.Path))
	}
	if err == nil && !c.From.Unchanged(now.Stat) && (!c.From.IsDir() || !now.IsDir()) {
		return ErrChanged
	}
	return err
}

// clear removes what the real path holds. A folder must be empty by now.
func (r *Restorer) clear(c Change, real Entry) error {
	if err := r.unchanged(c, real); err != nil || !c.From.Exists() {
		return err
	} else if !c.From.IsDir() {
		return unix.Unlinkat(real.Dir, real.Name, 0)
	}
	err := unix.Unlinkat(real.Dir, real.Name, unix.AT_REMOVEDIR)
	if err == nil {
		delete(r.Closing, c.Path)
	}
	return err
}

func (r *Restorer) replace(c Change, real Entry) error {
	fresh := Entry{Dir: real.Dir, Name: r.Temporary}
	err := r.write(c, fresh)
	if errors.Is(err, unix.EEXIST) { // another process has that name, as git does its lock
		return err
	} else if err == nil && c.From.IsDir() {
		err = r.clear(c, real)
	} else if err == nil {
		err = r.unchanged(c, real)
	}
	if err == nil {
		err = unix.Renameat(fresh.Dir, fresh.Name, real.Dir, real.Name)
	}
	if err != nil {
		_ = unix.Unlinkat(fresh.Dir, fresh.Name, 0) // it may not have been made
	}
	return err
}

// setModes does children first, since a folder's mode may deny the search of it.
func (r *Restorer) setModes(meanwhile func(mode uint32) uint32) error {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(r.Closing))) {
		if err := r.setMode(dir, r.Closing[dir], meanwhile(r.Closing[dir])); err != nil {
			return fmt.Errorf("set the mode of %q: %w", dir, err)
		}
	}
	return nil
}

func (r *Restorer) setMode(dir string, mode, meanwhile uint32) error {
	e, err := Reach(dir)
	if err != nil {
		return err
	}
	defer e.Close()
	if r.Opener != nil && (mode != meanwhile || r.Opener.inUse.Load()) {
		if err := r.Opener.journalMode(e.Inode, savedMode{mode, dir}); err != nil {
			return err
		}
	}
	if r.Opener != nil || mode == meanwhile {
		delete(r.Closing, dir)
	}
	return e.Chmod(meanwhile)
}

// write makes a change's new side, which is no folder, under a name that is free.
func (r *Restorer) write(c Change, to Entry) error {
	err := r.create(c, to)
	if err == nil {
		err = setOwner(to, c.To.Stat)
	}
	if err == nil && !c.To.IsLink() {
		err = to.Chmod(c.To.Mode)
	}
	if err != nil || !r.KeepTimes {
		return err
	}
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(c.To.Mtime)}
	return unix.UtimesNanoAt(to.Dir, to.Name, times, unix.AT_SYMLINK_NOFOLLOW)
}

func (r *Restorer) create(c Change, to Entry) error {
	if c.To.IsLink() {
		target, err := r.Source.Target(c.Path, c.To)
		if err != nil {
			return err
		}
		return unix.Symlinkat(target, to.Dir, to.Name)
	} else if !c.To.IsFile() { // a FIFO or a socket
		return unix.Mknodat(to.Dir, to.Name, c.To.Kind()|0o600, 0)
	}
	source, err := r.Source.Open(c.Path, c.To)
	if err != nil {
		return err
	}
	defer source.Close()
	fd, err := unix.Openat(to.Dir, to.Name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	target := os.NewFile(uintptr(fd), to.Name)
	return errors.Join(Copy(target, source), target.Close())
}

// setOwner matters only for root, whose trees can hold other users' files.
func setOwner(e Entry, as Stat) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return unix.Fchownat(e.Dir, e.Name, int(as.UID), int(as.GID), unix.AT_SYMLINK_NOFOLLOW)
}

// Sync returns when all that was written to the file systems of some folders is on the disk.
func Sync(folders ...string) error {
	for _, folder := range folders {
		f, err := os.Open(folder)
		if err == nil {
			err = errors.Join(unix.Syncfs(int(f.Fd())), f.Close())
		}
		if err != nil {
			return fmt.Errorf("write %q to the disk: %w", folder, err)
		}
	}
	return nil
}
