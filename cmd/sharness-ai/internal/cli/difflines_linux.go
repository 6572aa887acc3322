package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// maxCompared is the size of the largest file whose lines are shown.
const maxCompared = 4 << 20

// diffWriter shows changes to a person.
type diffWriter struct {
	// here is the real working directory.
	here     string
	old, new tree.Source
	// remade, if set, returns the folder that a build remakes which a path lies in. Such a folder gets one line.
	remade func(path string) string
}

// showPath returns a path as it would be typed in the folder here, and as text.
func showPath(here, path string) string {
	if rel, err := filepath.Rel(here, path); err == nil && policy.Within(path, here) {
		path = rel
	}
	if say.Plain(path) != path || strings.ContainsAny(path, `"\`) {
		return strconv.Quote(path)
	}
	return path
}

// byUrgency puts first what needs a decision, and git's own bookkeeping last.
func byUrgency(a, b tree.Change) int {
	urgency := func(c tree.Change) int {
		return slices.Index([]bool{c.RunByHost, c.Conflict, !strings.Contains(c.Path+"/", ".git/"), true}, true)
	}
	return urgency(a) - urgency(b)
}

// list returns the lines that name some changes, and those changes that have a line of their own.
func (d diffWriter) list(changes []tree.Change) (lines []string, shown []tree.Change) {
	type bulk struct {
		action tree.Action
		of     string
	}
	counts := map[bulk]int{}
	var order []bulk
	for _, c := range changes {
		b := bulk{action: c.Action}
		switch {
		case c.RunByHost || c.Conflict:
		case c.Pair != "" && c.Action == tree.Deleted:
			continue
		case c.IsGitObject() && c.Action != tree.Modified && strings.Contains(c.Path, "/.git/") && (!c.To.IsFile() || tree.HoldsGitObject(d.new, c.Path, c.To)):
			b.of = "of git's objects"
		case d.remade != nil && d.remade(c.Path) != "":
			b.of = "in " + showPath(d.here, d.remade(c.Path)) + "/, which a build remakes"
		}
		if b.of == "" {
			lines, shown = append(lines, d.headline(c)), append(shown, c)
			continue
		}
		if counts[b] == 0 {
			order = append(order, b)
		}
		counts[b]++
	}
	for _, b := range order {
		lines = append(lines, fmt.Sprintf("%-9s %d files and folders %s", b.action, counts[b], b.of))
	}
	return lines, shown
}

// write names some changes and then, unless namesOnly, shows what is held and what they change.
func (d diffWriter) write(w io.Writer, changes, held []tree.Change, namesOnly bool) {
	lines, _ := d.list(changes)
	for _, line := range lines {
		fmt.Fprintln(w, line)
	}
	if !namesOnly {
		d.writeContents(w, append(held, changes...))
	}
}

func (d diffWriter) writeContents(w io.Writer, changes []tree.Change) {
	_, shown := d.list(changes)
	for _, c := range shown {
		if c.Pair == "" || c.RunByHost {
			d.writeContent(w, c)
		}
	}
}

func (d diffWriter) headline(c tree.Change) string {
	action, name, notes := string(c.Action), showPath(d.here, c.Path), []string{}
	if c.Pair != "" && c.Action == tree.Added {
		action, name = "renamed", showPath(d.here, c.Pair)+" -> "+name
	}
	switch thing := c.New; {
	case c.Action == tree.Modified && c.Old.Type != thing.Type:
		notes = append(notes, "a "+thing.Type+" in place of a "+c.Old.Type)
	case c.Action == tree.Modified && c.Old.Mode != thing.Mode:
		notes = append(notes, "mode "+c.Old.Mode+" to "+thing.Mode)
	case thing.Type == "folder", c.Old.Type == "folder":
		name += "/"
	case c.Action == tree.Added && thing.Type != "file":
		notes = append(notes, thing.Type)
	case c.Action == tree.Added && thing.Mode != "0644" && thing.Mode != "0664":
		notes = append(notes, "mode "+thing.Mode)
	}
	if c.RunByHost {
		notes = append(notes, "YOUR TOOLS WOULD RUN THIS")
	}
	if c.Conflict {
		notes = append(notes, "CHANGED OUTSIDE MEANWHILE")
	}
	if len(notes) > 0 {
		name += "  (" + strings.Join(notes, "; ") + ")"
	}
	return fmt.Sprintf("%-9s %s", action, name)
}

func (d diffWriter) writeContent(w io.Writer, c tree.Change) {
	name := showPath(d.here, c.Path)
	if max(c.Old.Size, c.New.Size) > maxCompared {
		fmt.Fprintf(w, "\n%s is too large to show: %d bytes, and was %d\n", name, c.New.Size, c.Old.Size)
		return
	}
	old, oldErr := tree.Read(d.old, c.Path, c.From, maxCompared)
	now, err := tree.Read(d.new, c.Path, c.To, maxCompared)
	if staged, _ := gitindex.Describe(now); staged != nil && strings.Contains(c.Path, ".git/") && filepath.Base(c.Path) == "index" {
		old, _ = gitindex.Describe(old)
		now = staged
	}
	switch {
	case oldErr != nil || err != nil:
		fmt.Fprintf(w, "\n%s cannot be shown: %s\n", name, say.Plain(cmp.Or(oldErr, err).Error()))
	case bytes.Equal(old, now):
	case !c.RunByHost && (slices.Contains(old, 0) || slices.Contains(now, 0)): // a shell would run a script in spite of a NUL
		fmt.Fprintf(w, "\n%s is binary: %d bytes, and was %d\n", name, c.New.Size, c.Old.Size)
	default:
		if c.From.IsLink() {
			old = fmt.Appendf(nil, "link to %q\n", old)
		}
		if c.To.IsLink() {
			now = fmt.Appendf(nil, "link to %q\n", now)
		}
		fmt.Fprint(w, "\n", asText(string(textdiff.Diff(name, old, name, now))))
	}
}

// errNoChange is wrapped by the error for a typed path that no change has.
var errNoChange = errors.New("changes nothing")

// changedPaths returns typed paths as some changes have them. Each must have a change.
func changedPaths(host launcher.Host, changes []tree.Change, typed []string) (paths []string, _ error) {
	for _, word := range typed {
		path := host.Paths.Expand(absolute(host.Paths, word))
		parent, _ := host.Paths.Resolve(filepath.Dir(path)) // it may be gone, or exist only in a view
		candidates := []string{path, filepath.Join(realDir(host), word), filepath.Join(parent.Real, filepath.Base(path))}
		found := slices.IndexFunc(candidates, func(path string) bool {
			return slices.ContainsFunc(changes, func(c tree.Change) bool { return policy.Within(c.Path, path) })
		})
		if word == "" || found < 0 {
			return nil, fmt.Errorf("%w at %q", errNoChange, word)
		}
		paths = append(paths, candidates[found])
	}
	return paths, nil
}

// chosenBy returns a test for the changes at or beneath some paths, or all if there are none, less those beneath except.
func chosenBy(paths, except []string) func(tree.Change) bool {
	return func(c tree.Change) bool { return (len(paths) == 0 || c.Beneath(paths)) && !c.Beneath(except) }
}

// showPaths returns the paths of the changes that pass a test.
func showPaths(here string, changes []tree.Change, which func(tree.Change) bool) (paths []string) {
	for _, c := range changes {
		if which(c) {
			paths = append(paths, showPath(here, c.Path))
		}
	}
	return paths
}

func isConflict(c tree.Change) bool { return c.Conflict }

// notDone is the error of a verb that has changed nothing, because of some paths.
func notDone(done, why string, paths []string, hint string) error {
	return &policy.Refusal{Err: fmt.Errorf("nothing was %s, because %s: %s", done, why, policy.List(paths, 4*mostListed)), Hint: hint}
}
