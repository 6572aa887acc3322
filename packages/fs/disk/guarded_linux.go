package disk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/fs/disk/internal/mount"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxDraft is the most that a request of the door may carry.
const maxDraft = 1 << 30

// guarded is a [mount.Tree] in which every change is a request of the door.
type guarded struct {
	mount.Folder
	plain  fsdoor.Plain
	target launched
	drafts mount.Drafts
}

// errno turns a verdict into what a system call can say. The log has the rest.
func errno(ctx context.Context, err error) error {
	v, ok := errors.AsType[door.Verdict](err)
	switch {
	case !ok:
		return err
	case ctx.Err() != nil:
		return unix.EINTR
	case v.Status == http.StatusNotFound:
		return unix.ENOENT
	case v.Reason == fsdoor.ErrNotEmpty.Error():
		return unix.ENOTEMPTY
	case v.Status == http.StatusConflict:
		return unix.EEXIST
	case v.Status == http.StatusBadRequest:
		return unix.EINVAL
	}
	return unix.EPERM
}

func (g *guarded) shows(p string) bool { return g.plain.Shows(p) && g.target.hiddenBy(p) == "" }

// Stat shows a file that is being made, though the host does not have it yet.
func (g *guarded) Stat(p string) (syscall.Stat_t, error) {
	if stat, found := g.drafts.Stat(p); found {
		return stat, nil
	} else if !g.shows(p) {
		return stat, unix.ENOENT
	}
	return g.Folder.Stat(p)
}

func (g *guarded) Access(p string, mask uint32) error {
	if _, found := g.drafts.Stat(p); found && mask&unix.X_OK == 0 {
		return nil
	}
	return g.Folder.Access(p, mask)
}

func (g *guarded) List(p string) ([]fuse.DirEntry, error) {
	drafted := g.drafts.In(p) // first, since a release moves a name from here to the folder
	entries, err := g.Folder.List(p)
	for _, name := range drafted {
		if !slices.ContainsFunc(entries, func(e fuse.DirEntry) bool { return e.Name == name }) {
			entries = append(entries, fuse.DirEntry{Name: name, Mode: unix.S_IFREG})
		}
	}
	return slices.DeleteFunc(entries, func(e fuse.DirEntry) bool { return e.Name != "." && e.Name != ".." && !g.shows(path.Join(p, e.Name)) }), err
}

func (g *guarded) Open(ctx context.Context, p string, flags int, mode uint32) (mount.File, error) {
	g.drafts.CommitPending(ctx, p)
	if !mount.Writes(flags) {
		return g.openToRead(ctx, p)
	}
	op := policy.OpWrite
	if flags&(unix.O_APPEND|unix.O_TRUNC) == unix.O_APPEND {
		op = "append"
	}
	if err := g.plain.Precheck(ctx, op, p); err != nil {
		return nil, errno(ctx, err)
	}
	var name *mount.Claim
	if flags&unix.O_EXCL != 0 {
		var err error
		if name, err = g.reserve(p); err != nil {
			return nil, err
		}
	}
	if op == policy.OpWrite {
		return g.draft(ctx, p, &editor{g: g, flags: flags, name: name}, mode)
	}
	defer name.Close()
	return g.openToAppend(ctx, p, flags)
}

// reserve gives EEXIST if there is something at p, or another mount is about to make it.
func (g *guarded) reserve(p string) (*mount.Claim, error) {
	name, err := g.Claim(p, mount.ToCreate)
	if err != nil {
		return nil, err
	}
	for tries := 0; ; tries++ { // of two at once, both may give way
		err = name.Change(mount.Free, mount.Exclusive)
		if !errors.Is(err, unix.EAGAIN) || tries == 10 {
			break
		}
		time.Sleep(rand.N(2 * time.Millisecond))
	}
	if _, missing := g.Folder.Stat(p); missing == nil || errors.Is(err, unix.EAGAIN) {
		err = unix.EEXIST
	}
	if err != nil {
		name.Close()
		return nil, err
	}
	return name, nil
}

func (g *guarded) openToAppend(ctx context.Context, p string, flags int) (mount.File, error) {
	_, err := g.Folder.Stat(p)
	if errors.Is(err, unix.ENOENT) && flags&unix.O_CREAT != 0 {
		err = g.plain.Append(ctx, p, section(nil))
	}
	if err == nil && flags&unix.O_ACCMODE == unix.O_RDWR {
		err = g.plain.Read(ctx, p)
	}
	if err != nil {
		return nil, errno(ctx, err)
	}
	file, err := g.OpenReal(p)
	if err != nil {
		return nil, err
	}
	return appender{file, g, p}, nil
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (g *guarded) openToRead(ctx context.Context, p string) (mount.File, error) {
	if err := g.plain.Read(ctx, p); err != nil {
		return nil, errno(ctx, err)
	}
	file, err := g.OpenReal(p)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// withContent calls use with a file that the app may read, and a context that is [basedOn] it.
func (g *guarded) withContent(ctx context.Context, p string, use func(context.Context, *io.SectionReader) error) error {
	file, err := g.openToRead(ctx, p)
	if err != nil {
		return err
	}
	defer file.Release(ctx)
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	return use(basedOn(ctx, versionOf(&stat)), io.NewSectionReader(file, 0, stat.Size))
}

func (g *guarded) draft(ctx context.Context, p string, e *editor, mode uint32) (mount.File, error) {
	spool, err := g.target.Spool(p)
	if err != nil {
		e.Close()
		return nil, err
	}
	e.buffer = spool.(*os.File)
	stat, err := g.Folder.Stat(p)
	emptied := errors.Is(err, unix.ENOENT) && e.flags&unix.O_CREAT != 0
	if emptied {
		now := syscall.NsecToTimespec(time.Now().UnixNano())
		stat, err = syscall.Stat_t{Ino: rand.Uint64(), Mode: unix.S_IFREG | mode, Nlink: 1, Atim: now, Mtim: now, Ctim: now}, nil
	} else if err == nil && e.flags&unix.O_ACCMODE != unix.O_RDONLY {
		err = g.unlessOpenOutside(ctx, p)
	}
	if err == nil && !emptied {
		stat, emptied, err = e.Refill(ctx, p)
	}
	if err != nil {
		e.Close()
		return nil, errors.Join(err, e.buffer.Close())
	}
	return g.drafts.Start(p, stat, emptied, e.buffer, maxDraft, e), nil
}

func (g *guarded) replace(ctx context.Context, p string, content *io.SectionReader, mode uint32) error {
	if err := g.unlessOpenOutside(ctx, p); err != nil {
		return err
	}
	return errno(ctx, g.plain.Write(ctx, p, content, mode&0o111 != 0))
}

// Mkdir must fail for all but one caller, which the door's own does not: scripts use it as a lock.
func (g *guarded) Mkdir(ctx context.Context, p string) error {
	name, err := g.reserve(p)
	if err != nil {
		return err
	}
	defer name.Close()
	return errno(ctx, g.plain.Mkdir(ctx, p))
}

func (g *guarded) Remove(ctx context.Context, p string) error {
	return g.drafts.Remove(p, func(drafted bool) error {
		if _, err := g.Folder.Stat(p); drafted && errors.Is(err, unix.ENOENT) {
			return nil
		}
		return errno(ctx, g.plain.Delete(ctx, p))
	})
}

// Rename is a write of the new name and a delete of the old, and the rows judge both.
func (g *guarded) Rename(ctx context.Context, from, to string, replace bool) error {
	g.drafts.CommitPending(ctx, from)
	g.drafts.CommitPending(ctx, to)
	stat, err := g.Folder.Stat(from)
	if err != nil {
		return err
	} else if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return unix.EXDEV
	} else if _, err := g.Stat(to); err == nil && !replace {
		return unix.EEXIST
	} else if err := g.plain.Precheck(ctx, "delete", from); err != nil {
		return errno(ctx, err)
	}
	if err := g.unlessOpenOutside(ctx, from); err != nil {
		return err
	}
	if !replace {
		ctx = basedOn(ctx, version{})
	}
	return g.withContent(ctx, from, func(unchanged context.Context, content *io.SectionReader) error {
		if err := g.plain.Write(ctx, to, content, stat.Mode&0o111 != 0); err != nil {
			return errno(ctx, err)
		}
		g.drafts.Move(from, to)
		return errno(ctx, g.plain.Delete(unchanged, from))
	})
}

func (g *guarded) RefuseLink(p string) error {
	return g.refuse(context.Background(), p, wire.Deny("built-in: no links", "a guarded path has no links"))
}

// Chmod changes only whether a file is executable, which is all that the door knows of modes.
func (g *guarded) Chmod(ctx context.Context, p string, mode uint32) error {
	stat, err := g.Stat(p)
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || (stat.Mode&0o111 == 0) == (mode&0o111 == 0) {
		return err
	}
	g.drafts.CommitPending(ctx, p)
	err = g.withContent(ctx, p, func(unchanged context.Context, content *io.SectionReader) error {
		return g.replace(unchanged, p, content, mode)
	})
	if err != nil {
		return err
	}
	g.drafts.Chmod(p, mode)
	return nil
}

// appender is a file in append mode. Each write is one request.
type appender struct {
	*mount.Real
	g    *guarded
	path string
}

func (a appender) Write(ctx context.Context, data []byte, _ int64, appending bool) error {
	if !appending {
		return a.Truncate(ctx, 0)
	}
	if _, err := a.g.Folder.Stat(a.path); err != nil { // the request would make another file of that name
		return a.g.refuse(ctx, a.path, wire.Deny(errOutdated.Row, "the file was moved or removed while it was open to be appended to"))
	}
	return errno(ctx, a.g.plain.Append(ctx, a.path, section(data)))
}

func (a appender) Truncate(ctx context.Context, _ int64) error {
	return a.g.refuse(ctx, a.path, wire.Deny("built-in: append mode", "the file was opened to be appended to"))
}
