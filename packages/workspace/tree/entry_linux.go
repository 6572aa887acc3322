package tree

import (
	"errors"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Permissions are the bits of a mode that chmod sets.
const Permissions = 0o7777

// Stat is what a path holds, as far as lstat tells. The zero value is nothing.
type Stat struct {
	Mode  uint32 `json:"mode,omitzero"`
	UID   uint32 `json:"uid,omitzero"`
	GID   uint32 `json:"gid,omitzero"`
	Size  int64  `json:"size,omitzero"`
	Inode uint64 `json:"inode,omitzero"`
	Mtime int64  `json:"mtime,omitzero"`
	Ctime int64  `json:"ctime,omitzero"`
	// Linked says that it has other names, through which its ctime can change.
	Linked bool `json:"linked,omitzero"`
}

// Kind returns the S_IFMT bits of the mode.
func (s Stat) Kind() uint32 { return s.Mode & unix.S_IFMT }

// Exists reports whether there is anything.
func (s Stat) Exists() bool { return s.Mode != 0 }

// IsDir reports whether it is a folder.
func (s Stat) IsDir() bool { return s.Kind() == unix.S_IFDIR }

// IsFile reports whether it is a regular file.
func (s Stat) IsFile() bool { return s.Kind() == unix.S_IFREG }

// IsLink reports whether it is a symbolic link.
func (s Stat) IsLink() bool { return s.Kind() == unix.S_IFLNK }

// HasContent reports whether it is a file or a link, whose content is its target.
func (s Stat) HasContent() bool { return s.IsFile() || s.IsLink() }

// Unchanged reports whether now is the same inode, with no sign of a write. A folder's entries are not part of it.
func (s Stat) Unchanged(now Stat) bool {
	if s.Mode != now.Mode || s.IsDir() {
		return s.Mode == now.Mode
	}
	return s.Size == now.Size && s.Inode == now.Inode && s.Mtime == now.Mtime && (s.Ctime == now.Ctime || s.Linked || now.Linked)
}

// Entry is a name in an open folder, and what it held when it was looked at.
type Entry struct {
	Dir  int
	Name string
	Stat
}

// Look looks at a name in an open folder. If nothing is there, that is no error.
func Look(dir int, name string) (Entry, error) {
	e := Entry{Dir: dir, Name: name}
	var s unix.Stat_t
	err := unix.Fstatat(dir, name, &s, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.ENOENT) {
		return e, nil
	} else if err != nil {
		return e, err
	}
	e.Stat = Stat{Mode: s.Mode, UID: s.Uid, GID: s.Gid, Size: s.Size, Inode: s.Ino, Mtime: s.Mtim.Nano(), Ctime: s.Ctim.Nano()}
	e.Linked = s.Nlink > 1 && !e.IsDir()
	return e, nil
}

// Reach looks at a real path, which may be longer than PATH_MAX. The caller closes the entry.
func Reach(name string) (Entry, error) {
	dir, err := openFolder(unix.AT_FDCWD, path.Dir(name))
	if err != nil {
		return Entry{}, err
	}
	e, err := Look(dir, path.Base(name))
	if err != nil {
		e.Close()
	}
	return e, err
}

// StatOf returns what is at a real path. What cannot be reached counts as nothing.
func StatOf(name string) Stat {
	e, err := Reach(name)
	if err != nil {
		return Stat{}
	}
	e.Close()
	return e.Stat
}

// Close closes the folder of an entry that [Reach] returned.
func (e Entry) Close() { unix.Close(e.Dir) }

func openFolder(from int, name string) (int, error) {
	if len(name) < unix.PathMax {
		return openPath(from, name, unix.O_PATH|unix.O_DIRECTORY)
	}
	cut := strings.LastIndexByte(name[:unix.PathMax-1], '/')
	if cut <= 0 {
		return -1, unix.ENAMETOOLONG
	}
	dir, err := openFolder(from, name[:cut])
	if err != nil {
		return -1, err
	}
	defer unix.Close(dir)
	return openFolder(dir, name[cut+1:])
}

func openPath(dir int, name string, flags uint64) (int, error) {
	return unix.Openat2(dir, name, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

var errNotAFile = errors.New("it is no longer a regular file")

// Open opens a regular file to read. It does not wait for a FIFO that has taken its place.
func (e Entry) Open() (*os.File, error) {
	fd, err := openPath(e.Dir, e.Name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	var s unix.Stat_t
	if unix.Fstat(fd, &s) != nil || s.Mode&unix.S_IFMT != unix.S_IFREG || unix.SetNonblock(fd, false) != nil {
		unix.Close(fd)
		return nil, errNotAFile
	}
	return os.NewFile(uintptr(fd), e.Name), nil
}

// Target reads a link.
func (e Entry) Target() (string, error) {
	buffer := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(e.Dir, e.Name, buffer)
	return string(buffer[:max(n, 0)]), err
}

// Chmod sets the permissions of anything but a link.
func (e Entry) Chmod(mode uint32) error {
	fd, err := openPath(e.Dir, e.Name, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return chmod(fd, mode)
}

// chmod goes through /proc/self/fd, since fchmod(2) refuses an O_PATH descriptor and fchmodat2 needs Linux 6.6.
func chmod(fd int, mode uint32) error { return unix.Chmod(procPath(fd), mode&Permissions) }

// ProcPath names the entry for a system call that takes no folder.
func (e Entry) ProcPath() string { return procPath(e.Dir) + "/" + e.Name }

func procPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
