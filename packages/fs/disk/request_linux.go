package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// version tells a file from another, and from itself after a change. The zero value is no file.
// An inode's number is used again, so whoever keeps a version keeps that file open.
type version struct {
	inode    uint64
	size     int64
	modified syscall.Timespec
}

func versionOf(stat *syscall.Stat_t) version { return version{stat.Ino, stat.Size, stat.Mtim} }

// errOutdated refuses a change that was worked out from an earlier version of the file.
var errOutdated = wire.Deny("built-in: no lost writes", "another writer has changed the file meanwhile, and this would undo that")

type basedOnKey struct{}

// basedOn has a request refused unless its file is still that version.
func basedOn(ctx context.Context, v version) context.Context {
	return context.WithValue(ctx, basedOnKey{}, v)
}

// request is the target during one request. Other doors may serve the same folder, so
// it replaces or removes only the version that the rows judged, and creates only what is missing.
type request struct {
	fsdoor.Target
	disk  *disk
	ctx   context.Context
	found map[string]version
}

func (d *disk) During(ctx context.Context) fsdoor.Target {
	return &request{Target: d, disk: d, ctx: ctx, found: map[string]version{}}
}

func (r *request) Open(p string) (fsdoor.Info, fsdoor.Content, error) {
	info, content, err := r.Target.Open(p)
	var stat syscall.Stat_t
	if file, ok := content.(*os.File); ok && err == nil {
		if err := syscall.Fstat(int(file.Fd()), &stat); err != nil {
			return fsdoor.Info{}, nil, errors.Join(err, file.Close())
		}
		stat.Size = info.Size // all that the rows will read
	}
	r.found[p] = versionOf(&stat)
	return info, content, err
}

func (r *request) Write(p string, content *io.SectionReader, executable bool) error {
	return r.ifUnchanged(p, func() error {
		if r.found[p] == (version{}) {
			return r.disk.write(p, content, executable, true)
		}
		return r.Target.Write(p, content, executable)
	})
}

func (r *request) Append(p string, content *io.SectionReader) error {
	return asChange(r.Target.Append(p, content))
}

func (r *request) Remove(p string) error {
	return r.ifUnchanged(p, func() error { return r.Target.Remove(p) })
}

// ifUnchanged keeps other doors from the file that Open found, by flock(2), while it is changed.
func (r *request) ifUnchanged(p string, change func() error) error {
	found := r.found[p]
	if base, ok := r.ctx.Value(basedOnKey{}).(version); ok && base != found {
		return errOutdated
	} else if found == (version{}) {
		return change()
	}
	dir, named, err := r.disk.find(p)
	if err != nil {
		return asChange(err)
	}
	defer dir.Close()
	file, _, err := openFile(dir, named, os.O_RDONLY)
	if err != nil {
		return asChange(err)
	}
	defer file.Close()
	now, err := lock(dir, named, file)
	if err != nil {
		return err
	}
	is := versionOf(now.Sys().(*syscall.Stat_t))
	is.size, _ = wholeSize(file, is.size)
	if is != found {
		return fsdoor.ErrChanged
	}
	return change()
}

// asChange is for a file that Open has just found. If it now seems missing or a link, it was
// removed or replaced. EWOULDBLOCK is open(2) meeting another door's lease.
func asChange(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fsdoor.ErrLink) || errors.Is(err, syscall.EWOULDBLOCK) {
		return fsdoor.ErrChanged
	}
	return err
}
