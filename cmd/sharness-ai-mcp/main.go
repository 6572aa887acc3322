// Sharness-ai-mcp serves a session's doors as MCP tools over standard input and output.
//
// It knows no door: each tool is one route of the contract that a door gives. It
// decides nothing either, since it calls the doors with the app's own identity.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/cmdline"
	"github.com/sharness-ai/sharness-go/packages/door/release"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	program = "sharness-ai-mcp"

	defaultResult = 256 << 10
	minResult     = 1 << 10
	maxResult     = 2 << 20

	instructions = "Each tool is one request to a door of this SHarness sandbox. " +
		"A refusal names the row of the policy that refused. Only the person can change the policy."
)

func main() { os.Exit(run(os.Args[1:], os.Stderr)) }

func run(args []string, stderr io.Writer) (status int) {
	say := func(err error) { fmt.Fprintf(stderr, "%s: %v\n", program, err) }
	flags := pflag.NewFlagSet(program, pflag.ContinueOnError)
	dir := flags.String("session", ownSession(), "the session's `folder`; inside a sandbox, $"+wire.SessionEnv)
	limit := flags.Int("max-result", defaultResult, "the most `bytes` of an answer that a result holds")
	version := flags.BoolP("version", "v", false, "print the version")
	flags.Usage = func() {
		fmt.Printf("Serves a session's doors as MCP tools over standard input and output.\n\nUsage:\n  %s [flags]\n\n%s", program, flags.FlagUsages())
	}
	err := flags.Parse(args)
	if err == nil {
		err = cmdline.Refuse(cmdline.Repeated(flags, args))
	}
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil:
	case *version:
		fmt.Println(program, "version", release.Version())
		return 0
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case *limit < minResult || *limit > maxResult:
		err = fmt.Errorf("--max-result must be from %d to %d", minResult, maxResult)
	case *dir == "":
		err = errors.New("there is no session\nhint: run this inside a sandbox, or give --session the folder of a door that serves alone")
	}
	if err != nil {
		say(err)
		return 2
	}
	ctx := context.Background()
	server, err := newServer(ctx, *dir, *limit, say)
	if err == nil {
		err = server.Run(ctx, &mcp.StdioTransport{})
	}
	if err != nil {
		say(err)
		return 1
	}
	return 0
}

// newServer has a tool for each route of each door in the session folder dir.
func newServer(ctx context.Context, dir string, limit int, warn func(error)) (*mcp.Server, error) {
	doors, err := findDoors(ctx, dir, warn)
	if err != nil {
		return nil, err
	}
	self := &mcp.Implementation{Name: program, Version: release.Version()}
	server := mcp.NewServer(self, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	taken := names{}
	for _, d := range doors {
		for i := range d.contract.Routes {
			if d.contract.Routes[i].NoTool {
				continue
			}
			t := newTool(d, &d.contract.Routes[i], limit)
			server.AddTool(t.describe(taken.choose(d.name, t.route.Op)), t.call)
		}
	}
	return server, nil
}
