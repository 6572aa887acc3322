package fsdoor

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// inMemory is the most of a body that the door itself holds.
const inMemory = 64 << 10

// store writes or appends. The whole body is received and screened before the file
// is locked or touched, so a slow or refused request disturbs nothing.
func (s *service) store(ctx context.Context, r *door.Request) (door.Reply, error) {
	s = s.during(ctx)
	executable := r.Query.Get("executable") == "true"
	if !executable && r.Query.Has("executable") && r.Query.Get("executable") != "false" {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "executable is true or false")
	}
	m, err := s.admit(r)
	if err != nil {
		return door.Reply{}, err
	}
	in := upload{target: s.target, path: r.Path}
	defer in.close()
	body, err := in.receive(m, r)
	if err != nil {
		return door.Reply{}, err
	}
	var file view
	defer file.close()
	extends := func() bool { return r.Op == opAppend && file.content != nil }
	return door.Reply{Status: http.StatusCreated, Size: body.Size()}, m.Decide(ctx, rows.Act{
		Lock:  s.locks.of(r.Path),
		Again: retryAfterChange(ctx),
		Inspect: func() (rows.Facts, error) {
			facts, err := file.look(s.target, r.Path)
			facts.Body, facts.Executable = body, executable
			switch {
			case file.Folder:
				return facts, ErrIsFolder
			case extends():
				facts.Executable = file.Executable
				return facts, screenJoin(m, facts.Old, body)
			}
			return facts, unlessMissing(err)
		},
		Do: func() error {
			if extends() {
				return s.target.Append(r.Path, body)
			}
			return s.target.Write(r.Path, body, executable)
		},
	})
}

// screenJoin refuses an append that would complete a secret.
func screenJoin(m rows.Match, old, body *io.SectionReader) error {
	tail, err := readPart(old, max(0, old.Size()-secrets.Window), secrets.Window)
	if err != nil {
		return err
	}
	head, err := readPart(body, 0, secrets.Window)
	if err != nil {
		return err
	}
	return screen(m, 0, secrets.FindJoined(tail, head))
}

// upload holds a body in memory or, once that is large, in the target's spool.
type upload struct {
	target Target
	path   string
	spool  Spool
}

func (u *upload) receive(m rows.Match, r *door.Request) (*io.SectionReader, error) {
	if err := m.Screen(r.Length, ""); err != nil {
		return nil, err
	}
	body := io.TeeReader(r.Body, &screener{match: m})
	start := bytes.NewBuffer(make([]byte, 0, min(max(r.Length, 0), inMemory)+bytes.MinRead))
	size, err := start.ReadFrom(io.LimitReader(body, inMemory+1))
	if err != nil || size <= inMemory {
		return io.NewSectionReader(bytes.NewReader(start.Bytes()), 0, size), err
	}
	if u.spool, err = u.target.Spool(u.path); err != nil {
		return nil, err
	}
	size, err = io.Copy(u.spool, io.MultiReader(start, body))
	return io.NewSectionReader(u.spool, 0, size), err
}

func (u *upload) close() {
	if u.spool != nil {
		_ = u.spool.Close()
	}
}
