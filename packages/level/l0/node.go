package l0

import (
	"context"
	_ "embed"
	"errors"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/l0.json
	vectors []byte
)

// inspection is level 0 of a document: what would hold each of its rows.
type inspection struct {
	Mode   launcher.Mode `json:"mode"`
	Rows   []chain.Row   `json:"rows"`
	Unheld []string      `json:"unheld"`
}

// Node serves [launcher.Inspect] and [Doctor] for the host, which it asks for once it is to serve. It runs no command.
func Node(findHost func() (launcher.Host, error)) door.Door {
	return door.Door{
		Name: "sharness.level.l0", Mode: policy.Live, Accepts: accepts, Emits: emits, Vectors: vectors, Unbound: true,
		LocalOnly: errors.New("level 0 tells which paths this host has, so it serves no other machine"),
		Open: func(setup door.Setup) (door.Service, error) {
			host, err := findHost()
			if err != nil {
				return door.Service{}, err
			}
			return level.Open(map[policy.Op]door.Handler{
				"inspect": func(_ context.Context, r *door.Request) (door.Reply, error) { return serveInspection(host, r) },
				"doctor": func(context.Context, *door.Request) (door.Reply, error) {
					return door.JSON(http.StatusOK, Doctor(host))
				},
			})(setup)
		},
	}
}

func serveInspection(host launcher.Host, r *door.Request) (door.Reply, error) {
	doc, err := policy.Parse("", r.JSON, host.Doors...)
	if err != nil {
		return level.Refuse("the document is not valid", err)
	}
	r.Resource = string(doc.Hash())
	report, err := launcher.Inspect(chain.Chain{doc}, host)
	if err != nil {
		return level.Refuse("this host would refuse the launch", err)
	}
	return door.JSON(http.StatusOK, inspection{Mode: report.Mode, Rows: report.Rows(), Unheld: report.Unheld})
}
