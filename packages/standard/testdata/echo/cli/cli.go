// Package echocli is the echo door's part of the command line.
package echocli

import (
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	echorules "github.com/sharness-ai/sharness-go/packages/standard/testdata/echo/rules"
)

// Door is the entry for the list of doors. It has no hook, since the launcher has only to start its node.
var Door = frontend.Door{
	Vocabulary: echorules.Vocabulary{}, Summary: "Serve or call the echo door: the listed words",
	Flags: flags, FlagInfo: map[string]frontend.FlagInfo{"say": {Key: "words"}},
}

func flags(set *pflag.FlagSet) func(*frontend.Draft) error {
	words := set.StringSlice("say", nil, "`WORDS` that the echo door says back")
	return func(d *frontend.Draft) error {
		echorules.WordsKey.Set(&d.Grants.Keys, *words)
		return nil
	}
}
