package fsdoor

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
)

func (s *service) delete(ctx context.Context, r *door.Request) (door.Reply, error) {
	s = s.during(ctx)
	m, err := s.admit(r)
	if err != nil {
		return door.Reply{}, err
	}
	var file view
	defer file.close()
	return door.Reply{Status: http.StatusNoContent}, m.Decide(ctx, rows.Act{
		Lock:    s.locks.of(r.Path),
		Again:   retryAfterChange(ctx),
		Inspect: func() (rows.Facts, error) { return file.look(s.target, r.Path) },
		Do:      func() error { return s.target.Remove(r.Path) },
	})
}

func (s *service) mkdir(ctx context.Context, r *door.Request) (door.Reply, error) {
	s = s.during(ctx)
	var body struct {
		Path string `json:"path"`
	}
	if err := json.Unmarshal(r.JSON, &body); err != nil {
		return door.Reply{}, err
	}
	r.Path, r.Resource = body.Path, "/"+strings.TrimPrefix(body.Path, "/")
	m, err := s.admit(r)
	if err != nil {
		return door.Reply{}, err
	}
	var file view
	defer file.close()
	return door.Reply{Status: http.StatusCreated}, m.Decide(ctx, rows.Act{
		Lock:  s.locks.of(r.Path),
		Again: retryAfterChange(ctx),
		Inspect: func() (rows.Facts, error) {
			facts, err := file.look(s.target, r.Path)
			return facts, unlessMissing(err)
		},
		Do: func() error { return s.target.Mkdir(r.Path) },
	})
}
