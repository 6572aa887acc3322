package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/view"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace"
	"github.com/sharness-ai/sharness-go/packages/workspace/launch"
)

func settingWords(h workspace.Held) (words []string) {
	for _, s := range h.Settings {
		words = append(words, fmt.Sprintf("%.200s=%.200s", s.Name(), s.Value))
	}
	return words
}

// heldWords names a held change, with its cause.
func heldWords(here string, h workspace.Held) string {
	if len(h.Settings) > 0 {
		return fmt.Sprintf("%s  (%s)", showPath(here, h.Path), policy.List(settingWords(h), mostListed))
	}
	return fmt.Sprintf("%s  (%s)", showPath(here, h.Path), h.Why)
}

func heldLines(w io.Writer, here string, held []workspace.Held) {
	var lines []string
	inFolder := map[string]int{}
	for _, h := range held {
		inFolder[filepath.Dir(h.Path)]++
	}
	for _, h := range held {
		line, dir := heldWords(here, h), filepath.Dir(h.Path)
		if inFolder[dir] > mostListed && dir != here && h.Settings == nil {
			line = fmt.Sprintf("%s/  (%d files)", showPath(here, dir), inFolder[dir])
		}
		lines = append(lines, line)
	}
	lines = policy.Distinct(lines)
	say.Line(w, "held, and not in your workspace, since your own tools would run or obey them:")
	printAll(w, "  ", firstAsked(lines))
}

func acceptHint(session string) string {
	return fmt.Sprintf("`sharness-ai changes %s` shows them, and `sharness-ai accept %[1]s` takes them", session)
}

// remindHeld is a start line. A commit may have a file that is held, and git then shows the old one as an edit.
func remindHeld(w io.Writer, host launcher.Host, dir string) {
	var names []string
	for _, r := range keeperOf(host).Holding() {
		if r.Covers(dir) {
			names = append(names, r.Name)
		}
	}
	if len(names) > 0 {
		say.Line(w, "note: changes of %s are still held, so git may show their files as edited; `sharness-ai accept` takes them, and `accept --discard` drops them", policy.List(names, 3))
	}
}

// offerHeld comes last in a launch. It names what is held, even under --quiet, and on a terminal asks once.
func offerHeld(host launcher.Host, session string, work *launch.Work) {
	if work == nil || len(work.Held) == 0 {
		return
	}
	past, err := keeperOf(host).Open(session)
	if err != nil {
		say.Line(os.Stderr, "warning: %s are held, and cannot be shown: %v", policy.List(work.Held, mostListed), err)
		return
	}
	defer past.Close()
	p := &pastRun{Past: past, host: host, here: realDir(host)}
	heldLines(os.Stderr, p.here, p.Waiting())
	changes, err := p.HeldChanges()
	isClear := err == nil && !slices.ContainsFunc(changes, isConflict)
	if isClear && askWithDiff("Accept them?", func() { p.diffWriter().writeContents(os.Stderr, changes) }) {
		if err = p.Accept(changes); err == nil {
			say.Line(os.Stderr, "accepted %s", view.Count(len(changes), "change"))
			return
		}
	}
	if err != nil {
		say.Line(os.Stderr, "warning: %v", err)
	}
	say.Hint(os.Stderr, acceptHint(session))
}
