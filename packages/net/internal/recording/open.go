package recording

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Open returns the file of a record or replay row. A launcher has opened it
// already, since a node's sandbox does not hold it.
func Open(setup door.Setup, row policy.Row) (*os.File, error) {
	switch fd := nethost.WebOf(setup.Extra).Recording; {
	case fd != 0:
		return os.NewFile(uintptr(fd), row.Resource), nil
	case row.Op == netsite.OpRecord:
		return os.OpenFile(row.Resource, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return os.Open(row.Resource)
}
