// Pack makes a release of the commit that is checked out. Run it in the checkout's root.
//
//	go run ./tools/pack dist [-version V] [-arch LIST]   write dist/: archives, a Go proxy and checksums
//	go run ./tools/pack release -version V               make a detached commit, with a tag per module
//
// Both start from the same sources: the commit's, with one version stamped on every
// module. What they make depends on those and the Go toolchain, and nothing else.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var errUsage = errors.New("usage: pack dist [-version V] [-arch LIST] | release -version V")

func main() {
	err := run(os.Args[1:], os.Stdout)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "pack:", err)
	if errors.Is(err, errUsage) {
		os.Exit(2)
	}
	os.Exit(1)
}

func run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("pack", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	version, arch := flags.String("version", "", ""), flags.String("arch", "", "")
	if len(args) == 0 || flags.Parse(args[1:]) != nil || flags.NArg() > 0 {
		return errUsage
	}
	here := checkout{dir: "."}
	switch args[0] {
	case "dist":
		return dist(here, *version, strings.Fields(strings.ReplaceAll(*arch, ",", " ")), stdout)
	case "release":
		return release(here, *version, func() (string, []string, error) { return chain.ChangedSinceRelease(standard.Vocabularies()) }, stdout)
	}
	return errUsage
}
