// Sharness-ai-level-l0 says what this host can hold, and what would hold each row of a level-1 document.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/standard"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func main() {
	sandbox.Enter()
	newNode().Main()
}

func newNode() door.Door {
	return l0.Node(func() (launcher.Host, error) {
		return launcher.CurrentHost(func(string) bool { return false }, standard.Vocabularies(), standard.Doors.Hooks(), new(launch.Guard))
	})
}
