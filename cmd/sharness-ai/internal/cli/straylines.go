package cli

import (
	"io"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// strayLines names the writes that seemed to land outside the workspace.
func strayLines(w io.Writer, strays []sandbox.Stray) {
	var kept, gone []string
	for _, s := range strays {
		if s.Kept == "" {
			gone = append(gone, s.Path)
		} else {
			kept = append(kept, s.Path+" is at "+s.Kept)
		}
	}
	if kept != nil {
		say.Line(w, "warning: written in the private home, and not in yours: %s", policy.List(kept, mostListed))
	}
	if gone != nil {
		say.Line(w, "warning: written in a temporary folder, and now gone: %s; to keep such files, grant their folder with --write", policy.List(gone, mostListed))
	}
}
