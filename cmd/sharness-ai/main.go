// Sharness-ai runs a command, such as an AI agent, held by the kernel to one
// workspace and a list of sites.
package main

import (
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/cli"
	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/early"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

func main() {
	sandbox.Enter()
	if node, ok := bundle[filepath.Base(os.Args[0])]; ok {
		node()
		return
	}
	if filepath.Base(os.Args[0]) == "bash" {
		os.Exit(cli.Shell(os.Args[1:]))
	}
	status := cli.Main(os.Args[1:], func(exec string) bool { return bundle[exec] != nil })
	early.End()
	os.Exit(status)
}
