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
	return door.Reply{Status: http.StatusNoContent}, s.change(ctx, r, Target.Remove)
}

// change makes one that stores no content. Only a delete needs something to be there.
func (s *service) change(ctx context.Context, r *door.Request, do func(target Target, path string) error) error {
	s = s.during(ctx)
	m, err := s.admit(r)
	if err != nil {
		return err
	}
	var file view
	defer file.close()
	return m.Decide(ctx, rows.Act{
		Lock:  s.locks.of(r.Path),
		Again: retryAfterChange(ctx),
		Inspect: func() (rows.Facts, error) {
			facts, err := file.look(s.target, r.Path)
			if r.Op != opDelete {
				err = unlessMissing(err)
			}
			return facts, err
		},
		Do: func() error { return do(s.target, r.Path) },
	})
}

func (s *service) mkdir(ctx context.Context, r *door.Request) (door.Reply, error) {
	var body struct {
		Path string `json:"path"`
	}
	if err := json.Unmarshal(r.JSON, &body); err != nil {
		return door.Reply{}, err
	}
	r.Path, r.Resource = body.Path, "/"+strings.TrimPrefix(body.Path, "/")
	return door.Reply{Status: http.StatusCreated}, s.change(ctx, r, Target.Mkdir)
}
