// Package twin is sharness.fs.disk.twin: the fs door over memory.
//
// It answers as sharness.fs.disk would over an empty folder. It takes no notice of
// its root, touches no file of the host, and forgets everything when it ends.
package twin

import (
	_ "embed"

	"github.com/sharness-ai/sharness-go/packages/door"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/fs/internal/memory"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// capacity is the most that the twin holds, bodies on their way in included.
const capacity = 256 << 20

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door { return sized(capacity) }

func sized(bytes int64) door.Door {
	return fsdoor.Door("sharness.fs.disk.twin", policy.Twin, emits, func(string) (fsdoor.Target, error) {
		return memory.New(bytes), nil
	})
}
