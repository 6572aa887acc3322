package fsdoor

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
)

func (s *service) read(ctx context.Context, r *door.Request) (door.Reply, error) {
	s = s.during(ctx)
	m, err := s.admit(r)
	if err != nil {
		return door.Reply{}, err
	}
	var file view
	defer file.close()
	reply := door.Reply{Status: http.StatusOK, ContentType: "application/octet-stream"}
	err = m.Decide(ctx, rows.Act{
		Lock:  s.locks.of(r.Path),
		Again: retryAfterChange(ctx),
		Inspect: func() (rows.Facts, error) {
			facts, err := file.look(s.target, r.Path)
			if err != nil {
				return facts, err
			} else if file.Folder {
				return facts, ErrIsFolder
			}
			facts.Body, reply.Size = facts.Old, file.Size
			reply.Body, err = screened(m, facts.Old)
			return facts, err
		},
		Do: func() error { return nil },
	})
	if err != nil {
		return door.Reply{}, err
	}
	if reply.Size > inMemory {
		reply.Body, file.content = stream{reply.Body, file.content}, nil // the kit closes it
	}
	return reply, nil
}

type stream struct {
	io.Reader
	io.Closer
}

// screened returns a reader of content, once all of it is known to hold no secret.
func screened(m rows.Match, content *io.SectionReader) (io.Reader, error) {
	size := content.Size()
	if size <= inMemory {
		data, err := readPart(content, 0, size)
		if err != nil {
			return nil, err
		}
		return bytes.NewReader(data), screen(m, size, secrets.Find(data))
	}
	if _, err := io.Copy(&screener{match: m}, io.NewSectionReader(content, 0, size)); err != nil {
		return nil, err
	}
	return content, nil
}

// screener is a writer that fails as soon as what it is given must be refused.
type screener struct {
	match   rows.Match
	scanner secrets.Scanner
	size    int64
}

func (s *screener) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	if err := screen(s.match, s.size, s.scanner.Scan(p)); err != nil {
		return 0, err
	}
	return len(p), nil
}
