// Sharness-ai runs a command, such as an AI agent, held by the kernel to one
// workspace and a list of sites.
package main

import (
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/cli"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

func main() {
	sandbox.Enter()
	os.Exit(run(filepath.Base(os.Args[0])))
}

// run is the program that this binary was started as.
func run(name string) (status int) {
	if node, ok := bundle[name]; ok {
		node().Main()
		return 0
	}
	return cli.Main(name, os.Args[1:], func(exec string) bool { return bundle[exec] != nil }, standard.Doors)
}
