package cli

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/discover"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

// opening says what is about to run, and whatever is weaker than it sounds.
func (f *launchFlags) opening(w io.Writer, l launcher.Launch, r *launcher.Report) {
	if !f.quiet {
		rows := r.Rows()
		summary := summarise(l.Chain)
		own := slices.DeleteFunc(slices.Clone(rows), func(row chain.Row) bool {
			return row.Door == "" && slices.Contains(summary.Covered, policy.Row{Resource: row.Resource, Op: row.Op})
		})
		sentence(w, l.Chain, own, summary)
		sayAll(w, "", summary.Secrets, summary.Lines)
		if len(r.Reviewed) > 0 {
			say.Line(w, "under review, so unchanged until you apply: %s", policy.List(r.Reviewed, mostListed))
		}
		if f.verbose {
			_ = writeRows(w, rows)
		} else {
			caveats(w, own)
		}
		f.mode(w, r)
		mentionDotEnv(w, l, r)
		gapLines(w, f.guard.Gaps)
		remindHeld(w, l.Host, r.Workspace)
		if f.readOnlyTop != "" {
			say.Line(w, "note: git is read-only, since the workspace is only a part of its worktree; to commit, add --workspace %s", say.Word(f.readOnlyTop))
			ignoredLines(w, l.Chain, r, f.readOnlyTop)
		}
		sayAll(w, "note: ", r.Notes)
	}
	sayAll(w, "warning: not held: ", r.Unheld)
	sayAll(w, "warning: ", r.Warnings)
}

// ignoredLines says what follows from hiding what git ignores above the workspace.
func ignoredLines(w io.Writer, c chain.Chain, r *launcher.Report, top string) {
	if discover.Ignored(c) == nil {
		return
	}
	say.Line(w, "note: what git ignores in the rest of the worktree is hidden, generated source too; to show a path, add --read PATH, or for all --read %s", say.Word(top))
	if r.Mode == launcher.ModeBare {
		say.Line(w, "note: without namespaces, a file that you add or replace in a folder above a hidden path is unreadable until the next launch, "+
			"and git inside takes it for modified; to avoid that, add --workspace %s", say.Word(top))
	}
}

// mode says what the host leaves open. Without namespaces that is too much to
// list at every launch.
func (f *launchFlags) mode(w io.Writer, r *launcher.Report) {
	if r.Mode == launcher.ModeBare {
		say.Line(w, "mode bare, on Landlock and seccomp alone: %s", cmp.Or(r.Cause, "no namespaces were asked for"))
		if !f.verbose {
			say.Line(w, "note: /tmp and /dev/shm are closed unless granted, and $TMPDIR is private; %d guarantees are weaker, which `sharness-ai doctor` names with the fix", len(r.Weaknesses))
			return
		}
	}
	sayAll(w, "note: ", r.Weaknesses)
}

// summarise asks each of the chain's doors what it has to say.
func summarise(c chain.Chain) vocabulary.Summary {
	s := vocabulary.Summary{Doors: c.Doors()}
	for _, v := range c.Doors() {
		door, has := c.Door(v.Definition().Name)
		if describer, ok := v.(vocabulary.Describer); ok && has {
			describer.Describe(door, &s)
		}
	}
	return s
}

func sentence(w io.Writer, c chain.Chain, rows []chain.Row, doors vocabulary.Summary) {
	role := chain.Body[*policy.Role](c)
	if role == nil {
		say.Line(w, "running %s, policy %s", c[0].ID(), c[0].Hash())
		return
	}
	var ofApp, ofCommands []string
	workspace := chain.Body[*policy.Nouns](c).Workspace
	for _, row := range rows {
		switch routine := slices.Contains([]policy.Op{policy.OpGit, policy.OpWatch, policy.OpShield, policy.OpReview}, row.Op); {
		case routine, row.Builtin, row.Door != "", row.Resource == workspace:
		case row.Subject == "":
			ofApp = append(ofApp, row.String())
		default:
			ofCommands = append(ofCommands, row.String())
		}
	}
	reach := "no sites"
	if len(doors.Sites) > 0 {
		reach = "the sites " + policy.List(doors.Sites, mostListed)
	}
	say.Line(w, "contain %s to %s and %s", role.ID, cmp.Or(workspace, "no workspace"), reach)
	sayAll(w, "", doors.Waits)
	if more := slices.Concat(ofApp, doors.Also, ofCommands); len(more) > 0 {
		say.Line(w, "also: %s", policy.List(more, mostListed))
	}
	sayAll(w, "", doors.Remarks)
	say.Line(w, "profile %s, policy %s", role.Profile, c[0].Hash())
}

// caveats names the person's own rows that hold less than they say.
func caveats(w io.Writer, rows []chain.Row) {
	var notes []string
	named := map[string][]string{}
	for _, row := range rows {
		routine := row.Op == policy.OpGit || row.Op == policy.OpWatch || row.Op == policy.OpShield && row.Barrier == policy.Setting
		if row.Builtin || row.Note == "" || routine || row.Barrier == policy.Expectation && row.Op != policy.OpShield { // unheld rows are warnings
			continue
		}
		note := string(row.Barrier) + "): " + row.Note
		if named[note] == nil {
			notes = append(notes, note)
		}
		named[note] = append(named[note], row.String())
	}
	for _, note := range notes {
		say.Line(w, "note: %s (barrier: %s", policy.List(named[note], mostListed), note)
	}
}

func mentionDotEnv(w io.Writer, l launcher.Launch, r *launcher.Report) {
	intent := chain.Body[*policy.Intent](l.Chain)
	if intent == nil {
		return
	}
	matches, _ := l.Host.Paths.Glob(policy.QuotePattern(intent.Contain.Workspace) + "/.env{,.*}") // only a courtesy
	var names, flags []string
	for _, match := range matches {
		p, err := l.Host.Paths.Resolve(match)
		template := slices.Contains([]string{".example", ".sample", ".template"}, filepath.Ext(match))
		if err == nil && p.Mode.IsRegular() && !template && r.Reach(p.Real).Read {
			names, flags = append(names, filepath.Base(match)), append(flags, "--hide "+say.Word(filepath.Base(match)))
		}
	}
	if len(names) > 0 && r.Mode == launcher.ModeBare {
		say.Line(w, "note: the app can read %s; to hide it without namespaces, move it out of the workspace", policy.List(names, mostListed))
	} else if len(names) > 0 {
		say.Line(w, "note: the app can read %s; to hide it, add %s", policy.List(names, mostListed), strings.Join(flags[:min(len(flags), mostListed)], " "))
	}
}

// gapLines names what the checkpoint does not cover.
func gapLines(w io.Writer, gaps launch.Gaps) {
	if len(gaps.Linked) > 0 {
		say.Line(w, "note: too large to copy, so undo brings these back if they are deleted or replaced, but not if they are written to: %s", policy.List(gaps.Linked, mostListed))
	}
	if missed := append(gaps.Unsaved, gaps.Unread...); len(missed) > 0 {
		say.Line(w, "note: undo does not cover these, which cannot be read or are too large: %s", policy.List(missed, mostListed))
	}
}
