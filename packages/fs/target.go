package fsdoor

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Target is where files are kept. It is safe for concurrent use, though the door
// makes one change to a path at a time.
//
// Paths are relative, slash-separated and clean. Errors wrap [fs.ErrNotExist] or
// one of this package's where they apply; any other is reported as a failure of
// the target. A call that fails leaves every file's content as it was.
type Target interface {
	// Open returns a file with its content, or a folder with none. The first
	// Size bytes of the content stay as they are until it is closed.
	Open(path string) (Info, Content, error)
	// List returns the files and folders in a folder, or for "." the root.
	List(folder string) ([]Info, error)
	// Write creates or replaces a file in one step, and makes the folders above it.
	Write(path string, content *io.SectionReader, executable bool) error
	// Append adds to a file that exists.
	Append(path string, content *io.SectionReader) error
	// Mkdir makes a folder and those above it, if they are missing.
	Mkdir(path string) error
	// Remove deletes a file or an empty folder.
	Remove(path string) error
	// Spool returns room for a large body on its way to path. It leaves no trace.
	Spool(path string) (Spool, error)
}

// Info describes a file or a folder.
type Info struct {
	// Name is the last element of the path.
	Name               string
	Size               int64
	Folder, Executable bool
}

// Content is an open file.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Spool is written once, from its start, and then read.
type Spool interface {
	io.Writer
	Content
}

// The errors of a target that are no failure of its own.
var (
	ErrIsFolder  = errors.New("that is a folder")
	ErrNotFolder = errors.New("a file is where a folder would have to be")
	ErrNotEmpty  = errors.New("the folder is not empty")
	ErrLink      = errors.New("the path crosses a symlink, or names a hard-linked or special file")
)

// withVerdicts turns a target's errors into verdicts.
func withVerdicts(handler door.Handler) door.Handler {
	return func(ctx context.Context, r *door.Request) (door.Reply, error) {
		reply, err := handler(ctx, r)
		if err == nil {
			return reply, nil
		}
		finds := r.Op == policy.OpRead || r.Op == opList || r.Op == opDelete
		if errors.Is(err, fs.ErrNotExist) || finds && errors.Is(err, ErrNotFolder) {
			return reply, door.Verdict{Allowed: true, Status: http.StatusNotFound, Reason: "no such file or folder"}
		}
		if errors.Is(err, ErrChanged) {
			return reply, door.Verdict{Allowed: true, Status: http.StatusServiceUnavailable, Reason: err.Error() + " each time; nothing was changed", Hint: "try again"}
		}
		if errors.Is(err, ErrLink) {
			return reply, wire.Deny("built-in: no links", "%v", ErrLink)
		}
		// A mask is a read-only mount, and its mount point can be neither replaced nor removed.
		if errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBUSY) || errors.Is(err, fs.ErrPermission) {
			return reply, wire.Deny("built-in: closed to the door", "the path is masked or read-only, or its mode keeps the door out").
				WithHint("look for a hide or read_only row that covers it")
		}
		for _, conflict := range []error{ErrIsFolder, ErrNotFolder, ErrNotEmpty} {
			if errors.Is(err, conflict) {
				return reply, door.Verdict{Allowed: true, Status: http.StatusConflict, Reason: conflict.Error()}
			}
		}
		return reply, err
	}
}
