// Package direct is sharness.net.direct: the net door on the host's own network.
package direct

import (
	_ "embed"

	"github.com/sharness-ai/sharness-go/packages/door"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	return netdoor.New("sharness.net.direct", policy.Live, emits, netdoor.NewNetwork())
}
