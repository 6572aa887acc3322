// Package twin is sharness.net.direct.twin: the net door with a recording in
// place of the network. It holds the same rows, and needs no secret.
package twin

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/net/internal/recording"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node. Without a replay row it has no reply to any request.
func Door() door.Door { return netdoor.Opening("sharness.net.direct.twin", policy.Twin, emits, open) }

func open(setup *door.Setup) (netdoor.Target, error) {
	rows := setup.TakeRows(netsite.OpReplay)
	if len(rows) == 0 {
		return replay{new(recording.Player)}, nil
	} else if len(rows) > 1 || rows[0].Where != nil {
		return nil, fmt.Errorf("cannot hold the row %q: a twin replays one file, with no condition", rows[0])
	}
	file, err := recording.Open(*setup, rows[0])
	if err != nil {
		return nil, err
	}
	player, err := recording.NewPlayer(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%q cannot be replayed: %w", rows[0].Resource, err)
	}
	return replay{player}, nil
}

// replay is a [netdoor.Simulator].
type replay struct{ *recording.Player }

var errOffline = errors.New("a recording holds only HTTP, and a replay has no network")

func (replay) Resolve(context.Context, string) ([]netip.Addr, error)  { return nil, errOffline }
func (replay) Dial(context.Context, netip.AddrPort) (net.Conn, error) { return nil, errOffline }
