// Package beneath makes files in folders that an app can write, or could.
// It never follows a symbolic link: one that is in the way is removed, and
// anything else of the wrong type is renamed, so that nothing is lost. A
// folder that the app has closed is opened to its owner again.
package beneath

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Open returns an O_PATH descriptor for name, with no link anywhere on the way.
// If the last element is a link, the descriptor is the link's own.
func Open(dir int, name string) (int, error) {
	return unix.Openat2(dir, name, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

// Ensure is like [Open], but first makes name, as an empty folder or file, and
// the folders that lead to it.
func Ensure(dir int, name string, isDir bool) (fd int, err error) {
	err = inParent(dir, name, func(parent int, base string) (err error) {
		fd, err = ensure(parent, base, isDir)
		return err
	})
	return fd, err
}

func ensure(parent int, base string, isDir bool) (_ int, err error) {
	want := uint32(unix.S_IFREG)
	if isDir {
		want = unix.S_IFDIR
	}
	// Another launch may be making the same name, so a second look is normal.
	for range 4 {
		var stat unix.Stat_t
		err = unix.Fstatat(parent, base, &stat, unix.AT_SYMLINK_NOFOLLOW)
		switch {
		case err == nil && stat.Mode&unix.S_IFMT == want:
			return Open(parent, base)
		case err == nil:
			err = clearAway(parent, base)
		case isDir:
			err = unix.Mkdirat(parent, base, 0o755)
		default:
			err = unix.Mknodat(parent, base, unix.S_IFREG|0o644, 0)
		}
		if err != nil && !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.ENOENT) {
			return -1, err
		}
	}
	return -1, errors.New("it keeps changing")
}

// inParent makes the folder that name lies in, and acts there.
func inParent(dir int, name string, act func(parent int, base string) error) error {
	above, base := path.Split(strings.TrimPrefix(name, "/"))
	parent := dir
	if above != "" {
		var err error
		if parent, err = Open(dir, "./"+above); err != nil {
			if parent, err = Ensure(dir, strings.TrimSuffix(above, "/"), true); err != nil {
				return err
			}
		}
		defer unix.Close(parent)
	}
	err := act(parent, base)
	if errors.Is(err, unix.EACCES) && reopen(parent) {
		err = act(parent, base)
	}
	return err
}

// reopen gives a folder's owner every right to it. Before Linux 6.6, only /proc
// can change the mode behind an O_PATH descriptor.
func reopen(dir int) bool {
	var stat unix.Stat_t
	return unix.Fstat(dir, &stat) == nil && unix.Chmod("/proc/self/fd/"+strconv.Itoa(dir), stat.Mode&^unix.S_IFMT|unix.S_IRWXU) == nil
}

func clearAway(parent int, base string) error {
	if _, err := unix.Readlinkat(parent, base, make([]byte, 1)); err == nil {
		return unix.Unlinkat(parent, base, 0)
	}
	if err := unix.Unlinkat(parent, base, unix.AT_REMOVEDIR); err == nil {
		return nil
	}
	return unix.Renameat(parent, base, parent, base+".moved-"+rand.Text()[:8])
}

// Symlink makes name a link to target.
func Symlink(dir int, name, target string) error {
	return inParent(dir, name, func(parent int, base string) error { return symlink(parent, base, target) })
}

func symlink(parent int, base, target string) error {
	if err := unix.Symlinkat(target, parent, base); !errors.Is(err, unix.EEXIST) {
		return err
	}
	have := make([]byte, unix.PathMax)
	if n, err := unix.Readlinkat(parent, base, have); err == nil && string(have[:n]) == target {
		return nil
	}
	if err := clearAway(parent, base); err != nil {
		return err
	}
	return unix.Symlinkat(target, parent, base)
}

// WriteFile gives name the content text. With keep, whatever is there stays.
func WriteFile(dir int, name string, text []byte, keep bool) error {
	return inParent(dir, name, func(parent int, base string) error { return writeFile(parent, base, text, keep) })
}

func writeFile(parent int, base string, text []byte, keep bool) error {
	var stat unix.Stat_t
	if unix.Fstatat(parent, base, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
		if keep || stat.Mode&unix.S_IFMT == unix.S_IFREG && holds(parent, base, text) {
			return nil
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			if err := clearAway(parent, base); err != nil {
				return err
			}
		}
	}
	// A new file, because the old one may be a hard link to something else.
	temporary := "." + base + "." + rand.Text()[:8]
	err := Create(parent, temporary, text, 0o600)
	if err == nil {
		err = unix.Renameat(parent, temporary, parent, base)
	}
	if err != nil {
		_ = unix.Unlinkat(parent, temporary, 0)
	}
	return err
}

func holds(parent int, base string, text []byte) bool {
	have, err := ReadFile(parent, base, len(text)+1)
	return err == nil && have == string(text)
}

// ReadFile returns the first bytes of a file in an open folder. It follows no link at the last name.
func ReadFile(dir int, name string, most int) (string, error) {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	f := os.NewFile(uintptr(fd), name)
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, int64(most)))
	return string(text), err
}

// Create writes a file that must not exist yet.
func Create(dir int, name string, text []byte, mode uint32) error {
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}
