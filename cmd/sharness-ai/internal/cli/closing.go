package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

// closing says how the command ended, what was refused, and what to look at.
func (f *launchFlags) closing(w io.Writer, l launcher.Launch, r launcher.Result) {
	limits := chain.Body[*policy.Mechanisms](l.Chain).Processes[0].Limits
	if r.TimedOut {
		say.Line(w, "timed out after %d s", limits.Seconds)
	}
	if r.OutOfMemory {
		say.Line(w, "out of memory: the kernel killed a process at the cap of %d MB", limits.MemoryMB)
	}
	if !f.quiet {
		refusals(w, l.Chain, r.Refused, !f.loader.fromFile())
		for _, d := range f.doors {
			if door, has := l.Chain.Door(d.Name()); has && d.Closing != nil && r.Session != "" {
				sayAll(w, "", d.Closing(door, frontend.Spent{Tokens: r.Tokens, KeptBack: r.KeptBack}))
			}
		}
		pendingLine(w, r, f.guard.Review)
		f.workLine(w, f.guard.Work)
	}
	privateWriteLines(w, r.PrivateWrites)
	if r.Shown != nil {
		say.Line(w, "note: the app could read these ignored paths once they were replaced outside: %s", policy.List(r.Shown, mostListed))
	}
	// Git never runs the samples that it puts in a new repository.
	if changed := slices.DeleteFunc(f.guard.Changed, func(path string) bool { return strings.HasSuffix(path, ".sample") }); len(changed) > 0 {
		say.Line(w, "warning: read these before your own tools run them, since they changed: %s", policy.List(changed, 4*mostListed))
	}
}

func refusals(w io.Writer, c chain.Chain, refused []audit.Entry, byFlags bool) {
	for _, e := range refused[:min(len(refused), mostListed)] {
		flag, value, _ := strings.Cut(e.Hint, " ")
		switch key, isFlag := strings.CutPrefix(flag, "--"); {
		case isFlag && byFlags:
			say.Line(w, "refused %s; to allow it, add %s %s", refusedThing(c, e), flag, say.Word(value))
		case isFlag:
			say.Line(w, "refused %s; to allow it, add %s to the policy's %s", refusedThing(c, e), value, key)
		case e.Row != "":
			say.Line(w, "refused %s: %s (row: %s)", e.Resource, e.Reason, e.Row)
		default:
			say.Line(w, "refused %s: %s", e.Resource, e.Reason)
		}
	}
	if len(refused) > mostListed {
		say.Line(w, "`sharness-ai log` has the other refusals")
	}
}

// refusedThing leaves out the reason for an unlisted site, whose name says it all.
func refusedThing(c chain.Chain, e audit.Entry) string {
	if policy.Within(e.Role, c.Doors().SitesDoor()) && strings.HasSuffix(e.Row, "default deny") {
		return e.Resource
	}
	return e.Resource + ": " + e.Reason
}

func pendingLine(w io.Writer, r launcher.Result, p *launch.Pending) {
	switch {
	case p == nil || r.Session == "":
	case p.Name == "":
		say.Line(w, "nothing changed, so there is nothing to review")
	default:
		careful := ""
		if p.RunByHost > 0 {
			careful = fmt.Sprintf(", %d that your own tools would run", p.RunByHost)
		}
		say.Line(w, "review %s has %s%s", p.Name, view.Count(p.Changes, "change"), careful)
		say.Hint(w, "`sharness-ai review diff`, then `review apply` or `review discard`; `--resume latest` goes on")
	}
}

func (f *launchFlags) workLine(w io.Writer, work *launch.Work) {
	if work == nil || work.Files+work.InGit == 0 {
		return
	}
	count := view.Count(work.Files, "change") + " in the workspace"
	if work.Files == 0 {
		count = view.Count(work.InGit, "change") + " in git's folder"
	} else if work.InGit > 0 {
		count += fmt.Sprintf(" and %d in git's folder", work.InGit)
	}
	if f.guard.NoUndo {
		say.Line(w, "%s; `sharness-ai changes` lists them", count)
	} else {
		say.Line(w, "%s; `sharness-ai changes` shows them, and `sharness-ai undo` puts them back", count)
	}
}

// privateWriteLines names the writes that seemed to land outside the workspace.
func privateWriteLines(w io.Writer, writes []sandbox.PrivateWrite) {
	var kept, gone []string
	for _, s := range writes {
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
