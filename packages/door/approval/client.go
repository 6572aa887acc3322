package approval

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
)

// request answers the question ID. No question has the ID 0, so that only lists.
type request struct {
	ID    int64 `json:"id"`
	Allow bool  `json:"allow"`
	// Stand keeps the answer for the session.
	Stand bool `json:"stand,omitzero"`
}

type reply struct {
	Settled bool       `json:"settled"`
	Pending []Question `json:"pending"`
}

// Pending returns a session's open questions, oldest first. A session that has
// ended has none.
func Pending(ctx context.Context, sessionDir string) ([]Question, error) {
	r, err := call(ctx, sessionDir, request{})
	return r.Pending, err
}

// Answer settles one question. It fails if the question is not open.
func Answer(ctx context.Context, sessionDir string, id int64, allow bool) error {
	return settle(ctx, sessionDir, request{ID: id, Allow: allow})
}

// AnswerForSession is like [Answer]. If the question is [Question.Recurring], it gets
// the same answer whenever it comes again.
func AnswerForSession(ctx context.Context, sessionDir string, id int64, allow bool) error {
	return settle(ctx, sessionDir, request{ID: id, Allow: allow, Stand: true})
}

func settle(ctx context.Context, sessionDir string, req request) error {
	r, err := call(ctx, sessionDir, req)
	if err == nil && !r.Settled {
		return fmt.Errorf("request %d is not waiting: it was answered, withdrawn or timed out", req.ID)
	}
	return err
}

func call(ctx context.Context, sessionDir string, req request) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r, err := unixsock.Call[reply](ctx, filepath.Join(sessionDir, socketName), req)
	if errors.Is(err, unixsock.ErrNoServer) {
		return r, nil
	}
	return r, err
}
