// Sharness-ai-level-l0 says what this host can hold, and what would hold each row of a level-1 document.
package main

import (
	"fmt"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l0"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/standard"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func main() {
	sandbox.Enter()
	node, err := newNode()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	node.Main()
}

func newNode() (door.Door, error) {
	host, err := launcher.CurrentHost(func(string) bool { return false }, standard.Vocabularies(), standard.Doors.Hooks(), new(launch.Guard))
	return l0.Node(host), err
}
