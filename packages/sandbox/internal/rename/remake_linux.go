package rename

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxDepth bounds the folders that are open at once.
const maxDepth = 256

// sparePrefix starts the name of the folder that takes the entries. The [Key] of the
// folder that they come from follows, so that they can be moved back after a kill.
const sparePrefix = ".sharness-rename-"

// Key stands for a folder's name, which may be too long to be part of another.
func Key(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

// SpareKey returns the [Key] in the name of a spare folder, and "" for any other name.
func SpareKey(name string) string {
	rest, isSpare := strings.CutPrefix(name, sparePrefix)
	key, _, hasKey := strings.Cut(rest, "-")
	if !isSpare || !hasKey {
		return ""
	}
	return key
}

// remake replaces a folder with a new one that has the same entries, mode and
// times. A new folder has no part in the lower layer, and so can be renamed.
// Entries are moved, never removed, and on failure they are moved back.
func remake(e entry, depth int) error {
	if depth > maxDepth {
		return unix.ELOOP
	}
	old, err := openFolder(e)
	if err != nil {
		return err
	}
	defer unix.Close(old)
	var was unix.Stat_t
	if err := unix.Fstat(old, &was); err != nil {
		return err
	}
	if err := chmod(old, was.Mode|unix.S_IRWXU); err != nil {
		return err
	}
	spare := entry{e.dir, sparePrefix + Key(e.name) + "-" + rand.Text()[:8]}
	if err = unix.Mkdirat(spare.dir, spare.name, 0o700); err == nil {
		if err = replace(e, spare, old, depth); err != nil {
			_ = unix.Unlinkat(spare.dir, spare.name, unix.AT_REMOVEDIR) // it stays if it still holds something
		}
	}
	return errors.Join(err, restore(e, &was))
}

// replace moves all that is in e, which is open as old, to spare, and spare to e.
func replace(e, spare entry, old, depth int) error {
	fresh, err := openFolder(spare)
	if err != nil {
		return err
	}
	defer unix.Close(fresh)
	if err = moveAll(old, fresh, depth); err == nil {
		err = spare.moveTo(e, 0)
	}
	if err != nil {
		return errors.Join(err, moveAll(fresh, old, depth))
	}
	return nil
}

func moveAll(from, to, depth int) error {
	fd, err := unix.Openat(from, ".", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	listing := os.NewFile(uintptr(fd), ".")
	defer listing.Close()
	names, err := listing.Readdirnames(-1)
	for i := 0; err == nil && i < len(names); i++ {
		source, target := entry{from, names[i]}, entry{to, names[i]}
		if source.isFolder() {
			err = moveFolder(source, target, depth+1)
		} else {
			err = source.moveTo(target, unix.RENAME_NOREPLACE)
		}
	}
	return err
}

// moveFolder makes the folder writable meanwhile, as a change of parent requires.
func moveFolder(from, to entry, depth int) error {
	dir, err := openFolder(from)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	var was unix.Stat_t
	if err := errors.Join(unix.Fstat(dir, &was), chmod(dir, was.Mode|unix.S_IWUSR)); err != nil {
		return err
	}
	if err = from.moveTo(to, unix.RENAME_NOREPLACE); errors.Is(err, unix.EXDEV) {
		if err = remake(from, depth); err == nil {
			err = from.moveTo(to, unix.RENAME_NOREPLACE)
		}
	}
	if err != nil {
		return errors.Join(err, restore(from, &was))
	}
	return restore(to, &was)
}

func restore(e entry, was *unix.Stat_t) error {
	dir, err := openFolder(e)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return errors.Join(chmod(dir, was.Mode), unix.UtimesNanoAt(e.dir, e.name, []unix.Timespec{was.Atim, was.Mtim}, unix.AT_SYMLINK_NOFOLLOW))
}

// openFolder follows no link and enters no other mount.
func openFolder(e entry) (int, error) {
	return unix.Openat2(e.dir, e.name, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	})
}

func chmod(dir int, mode uint32) error {
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(dir), mode&^unix.S_IFMT)
}
