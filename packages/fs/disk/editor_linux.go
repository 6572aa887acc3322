package disk

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/fs/disk/internal/mount"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// editor is the [mount.Editor] of one draft. It commits only over the version that the draft was made from.
type editor struct {
	g      *guarded
	buffer *os.File
	// flags are those of open(2). O_TRUNC and O_EXCL are cleared once the file is the draft's.
	flags int
	// base is the file that has the version, or nil if there was none.
	base    *mount.Real
	version version
	// name is held under O_EXCL until the file exists, so that no other mount makes it too.
	name *mount.Claim
}

func (e *editor) Outdated(p string) bool {
	stat, _ := e.g.Folder.Stat(p) // a missing file has the zero version
	return versionOf(&stat) != e.version
}

func (e *editor) Refill(ctx context.Context, p string) (stat syscall.Stat_t, emptied bool, err error) {
	emptied = e.flags&unix.O_TRUNC != 0
	if e.flags&unix.O_EXCL != 0 {
		return stat, false, e.g.refuse(ctx, p, errOutdated)
	} else if !emptied {
		err = e.g.plain.Read(ctx, p)
	}
	if err != nil {
		return stat, false, errno(ctx, err)
	}
	file, err := e.g.OpenReal(p)
	if err != nil {
		return stat, false, err
	}
	stat, err = file.Stat()
	base := versionOf(&stat)
	if emptied {
		stat.Size = 0
	}
	if err == nil {
		_, err = io.Copy(io.NewOffsetWriter(e.buffer, 0), io.NewSectionReader(file, 0, stat.Size))
	}
	if err = errors.Join(err, e.buffer.Truncate(stat.Size)); err != nil {
		file.Close()
		return stat, false, err
	}
	e.rebase(file, base)
	return stat, emptied, nil
}

func (e *editor) rebase(file *mount.Real, v version) {
	if e.base != nil {
		e.base.Close()
	}
	e.base, e.version = file, v
}

func (e *editor) Screen(p string, size int64, piece []byte) error {
	if e.Outdated(p) { // close(2) would fail too, but a shell ignores its error
		return e.g.refuse(context.Background(), p, errOutdated)
	}
	return errno(context.Background(), e.g.plain.Screen(p, size, piece))
}

func (e *editor) Commit(ctx context.Context, p string, content *io.SectionReader, mode uint32) error {
	defer e.releaseName()
	if onlyMade := e.base == nil && content.Size() == 0 && e.flags&unix.O_EXCL == 0; onlyMade && e.Outdated(p) {
		e.flags &^= unix.O_TRUNC
		return nil // another writer has made it too
	}
	if err := e.g.replace(basedOn(ctx, e.version), p, content, mode); err != nil {
		return err
	}
	e.flags &^= unix.O_TRUNC | unix.O_EXCL
	e.adopt(p, content)
	return nil
}

// adopt makes the file the base, unless another writer has changed it since the commit.
func (e *editor) adopt(p string, committed *io.SectionReader) {
	file, err := e.g.OpenReal(p)
	if err != nil {
		return
	}
	stat, err := file.Stat()
	if err != nil || !sameContent(io.NewSectionReader(file, 0, stat.Size), io.NewSectionReader(committed, 0, committed.Size())) {
		file.Close()
		return
	}
	e.rebase(file, versionOf(&stat))
}

func sameContent(a, b io.Reader) bool {
	first, second := sha256.New(), sha256.New()
	_, errFirst := io.Copy(first, a)
	_, errSecond := io.Copy(second, b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first.Sum(nil), second.Sum(nil))
}

func (e *editor) releaseName() {
	e.name.Close()
	e.name = nil
}

func (e *editor) Close() {
	e.releaseName()
	e.rebase(nil, version{})
}

// unlessOpenOutside refuses to replace or move a file that a program outside the mounts has open
// for writing, since what that wrote next would be lost. F_SETLEASE with F_RDLCK then fails with EAGAIN.
// A door has a file open so only while it appends, which is waited for.
func (g *guarded) unlessOpenOutside(ctx context.Context, p string) error {
	for deadline := time.Now().Add(time.Second); g.HasWriter(p); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return g.refuse(ctx, p, wire.Deny(errOutdated.Row, "a program outside has the file open for writing, and what it wrote next would be lost"))
		}
	}
	return nil
}

func (g *guarded) refuse(ctx context.Context, p string, why error) error {
	return errno(ctx, g.plain.Refuse(policy.OpWrite, p, why))
}
