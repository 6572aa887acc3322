package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func sayLine(message string) { say.Line(os.Stderr, "%s", message) }

// gapLines names what the checkpoint does not cover.
func gapLines(w io.Writer, gaps launch.Gaps) {
	if len(gaps.Linked) > 0 {
		say.Line(w, "note: too large to copy, so undo brings these back if they are deleted or replaced, but not if they are written to: %s", policy.List(gaps.Linked, mostListed))
	}
	if missed := append(gaps.Unsaved, gaps.Unread...); len(missed) > 0 {
		say.Line(w, "note: undo does not cover these, which cannot be read or are too large: %s", policy.List(missed, mostListed))
	}
}

func (f *launchFlags) workLine(w io.Writer, work *launch.Work) {
	if work == nil || work.Files+work.InGit == 0 {
		return
	}
	count := countChanges(work.Files) + " in the workspace"
	if work.Files == 0 {
		count = countChanges(work.InGit) + " in git's folder"
	} else if work.InGit > 0 {
		count += fmt.Sprintf(" and %d in git's folder", work.InGit)
	}
	if f.guard.NoUndo {
		say.Line(w, "%s; `sharness-ai changes` lists them", count)
	} else {
		say.Line(w, "%s; `sharness-ai changes` shows them, and `sharness-ai undo` puts them back", count)
	}
}
