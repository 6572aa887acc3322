package fsdoor

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/rows"
)

// view is what is at a request's path when the rows look.
type view struct {
	Info
	content Content
}

// look opens path afresh. A missing file gives [fs.ErrNotExist], and facts that say so.
func (v *view) look(target Target, path string) (rows.Facts, error) {
	v.close()
	facts := rows.Facts{Exists: func(resource string) (bool, error) { return exists(target, resource) }}
	info, content, err := target.Open(path)
	if err != nil {
		return facts, err
	}
	v.Info, v.content = info, content
	facts.Old = io.NewSectionReader(content, 0, info.Size)
	return facts, nil
}

func (v *view) close() {
	if v.content != nil {
		_ = v.content.Close()
	}
	*v = view{}
}

func exists(target Target, resource string) (bool, error) {
	if resource == "/" {
		return true, nil
	}
	_, content, err := target.Open(strings.TrimPrefix(resource, "/"))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, ErrNotFolder), errors.Is(err, ErrLink):
		return false, nil
	case err != nil:
		return false, err
	case content != nil:
		return true, content.Close()
	}
	return true, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// readPart returns up to n bytes from offset.
func readPart(content *io.SectionReader, offset, n int64) ([]byte, error) {
	part := make([]byte, min(n, content.Size()-offset))
	_, err := io.ReadFull(io.NewSectionReader(content, offset, n), part)
	return part, err
}
