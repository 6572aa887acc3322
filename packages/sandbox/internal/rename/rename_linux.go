// Package rename renames folders in a view. Without privilege, overlayfs answers
// EXDEV for a folder that exists in the lower layer, which few programs expect
// inside one file system.
//
// It holds no rule. What it does, it does with the command's own user, mounts and
// Landlock rules, and every other call goes on to the kernel.
package rename

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

// Handlers answer the calls of the filter "renames". confined runs
// one function at a time under the command's Landlock rules.
func Handlers(confined func(func() error) error) map[int]notify.Handler {
	r := renamer{confined}
	return map[int]notify.Handler{
		unix.SYS_RENAMEAT: func(c *notify.Call) (int, error) {
			return 0, r.rename(c, argument{c.Int(0), c.Arg(1)}, argument{c.Int(2), c.Arg(3)}, 0)
		},
		unix.SYS_RENAMEAT2: func(c *notify.Call) (int, error) {
			return 0, r.rename(c, argument{c.Int(0), c.Arg(1)}, argument{c.Int(2), c.Arg(3)}, uint(uint32(c.Arg(4))))
		},
		sysRename: func(c *notify.Call) (int, error) {
			return 0, r.rename(c, argument{unix.AT_FDCWD, c.Arg(0)}, argument{unix.AT_FDCWD, c.Arg(1)}, 0)
		},
	}
}

type renamer struct{ confined func(func() error) error }

// argument is a path in the caller's memory, and the folder that it starts at.
type argument struct {
	dir     int
	address uint64
}

// entry is a name in an open folder.
type entry struct {
	dir  int
	name string
}

func (a argument) open(c *notify.Call) (entry, error) {
	text, err := c.String(a.address)
	if err != nil {
		return entry{}, err
	}
	above, name := path.Split(strings.TrimRight(text, "/"))
	if name == "" || name == "." || name == ".." {
		return entry{}, unix.EINVAL
	}
	dir, err := c.Open(a.dir, above, true)
	return entry{dir, name}, err
}

func (e entry) isFolder() bool {
	var stat unix.Stat_t
	return unix.Fstatat(e.dir, e.name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (e entry) moveTo(to entry, flags uint) error {
	return unix.Renameat2(e.dir, e.name, to.dir, to.name, flags)
}

func (r renamer) rename(c *notify.Call, source, target argument, flags uint) error {
	from, err := source.open(c)
	if err != nil {
		return notify.Unjudged
	}
	defer unix.Close(from.dir)
	exchange := flags == unix.RENAME_EXCHANGE
	if !exchange && (flags&^unix.RENAME_NOREPLACE != 0 || !from.isFolder()) {
		return notify.Unjudged
	}
	to, err := target.open(c)
	if err != nil {
		return notify.Unjudged
	}
	defer unix.Close(to.dir)
	if !inOneView(from.dir, to.dir) || !from.isFolder() && !to.isFolder() {
		return notify.Unjudged
	}
	return r.confined(func() error {
		err := from.moveTo(to, flags)
		for _, e := range []entry{from, to} {
			if errors.Is(err, unix.EXDEV) && e.isFolder() && (e == from || exchange) && remake(e, 0) == nil {
				err = from.moveTo(to, flags)
			}
		}
		return err
	})
}

func inOneView(a, b int) bool {
	var fs unix.Statfs_t
	var first, second unix.Statx_t
	return unix.Fstatfs(a, &fs) == nil && fs.Type == unix.OVERLAYFS_SUPER_MAGIC &&
		unix.Statx(a, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &first) == nil &&
		unix.Statx(b, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &second) == nil && first.Mnt_id == second.Mnt_id
}
