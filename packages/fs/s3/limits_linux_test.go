package s3

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

func TestBodiesOnTheirWayInShare256MiB(t *testing.T) {
	_, b := newMock(t)
	target, err := open(door.Setup{
		Policy: wire.DoorPolicy{Rows: b.Settings()}, Edges: map[string]*door.Client{"net": {}},
		Secret: func(context.Context, string) ([]byte, error) { return nil, errors.ErrUnsupported },
	})
	must(t, err)
	large, err := target.Spool("large")
	must(t, err)
	small, err := target.Spool("small")
	must(t, err)
	piece := make([]byte, 1<<20)
	for range 255 {
		_, err = large.Write(piece)
		must(t, err)
	}
	_, err = small.Write(piece)
	must(t, err)
	_, err = small.Write(piece[:1])
	if v, _ := errors.AsType[wire.Verdict](err); v.Status != http.StatusRequestEntityTooLarge {
		t.Errorf("one byte more: %v", err)
	}
	must(t, large.Close())
	_, err = small.Write(piece)
	must(t, err)
}
