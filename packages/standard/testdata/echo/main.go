// Sharness-ai-echo-plain is the node of a toy door: it says back the words that its rows list.
package main

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/policy"
	echorules "github.com/sharness-ai/sharness-go/packages/standard/testdata/echo/rules"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
)

func main() {
	door.Door{Name: echorules.Target, Mode: policy.Live, Accepts: accepts, Emits: emits, Open: open}.Main()
}

func open(setup door.Setup) (door.Service, error) {
	say := func(_ context.Context, r *door.Request) (door.Reply, error) {
		if echorules.Match(setup.Policy.Rows, r.Path) == nil {
			return door.Reply{}, door.Verdict{Status: http.StatusForbidden, Reason: echorules.Unlisted}
		}
		return door.JSON(http.StatusOK, r.Path)
	}
	return door.Service{Routes: map[policy.Op]door.Handler{echorules.OpSay: say}}, nil
}
