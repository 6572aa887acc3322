package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/learn"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// learner is a launch under --learn. A nil one does nothing.
type learner struct {
	launch launcher.Launch
	file   *learn.File
	// typed is the file as the person named it, and applied says that --with names it too.
	typed   string
	applied bool
}

// startLearner reads the file before the app can change it, and has the launch observe.
func startLearner(l *launcher.Launch, typed string) (*learner, error) {
	if typed == "" {
		return nil, nil
	}
	file, err := learn.Open(l.Host, absolute(l.Host.Paths, typed))
	if err != nil {
		return nil, fmt.Errorf("--learn: %w", err)
	}
	l.Learn = true
	s := &learner{launch: *l, file: file, typed: typed}
	for _, input := range l.Inputs {
		if p, _ := l.Host.Paths.Resolve(absolute(l.Host.Paths, input.Path)); p.Real != file.Path() {
			continue
		} else if s.applied = input.Kind == policy.InputGrants; !s.applied {
			file.Close()
			return nil, fmt.Errorf("--learn: %s is the %s of this launch; name another file", typed, input.Kind)
		}
	}
	return s, nil
}

// leaves returns the refusals that the learner will not speak of.
func (s *learner) leaves(refused []audit.Entry) []audit.Entry {
	if s == nil {
		return refused
	}
	return slices.DeleteFunc(slices.Clone(refused), func(e audit.Entry) bool { return learn.IsSite(s.launch.Host.Doors, e) })
}

// end adds to the file, and says what it added and what it did not. The command's
// status stays the launch's, whatever happens here.
func (s *learner) end(w io.Writer, r launcher.Result, failure error, verbose bool) {
	e, _ := errors.AsType[*launcher.Error](failure)
	if r.Session == "" && (e == nil || e.Exit != launcher.ExitNotFound && e.Exit != launcher.ExitNotExecutable) {
		s.file.Close()
		return
	}
	p := learn.Propose(learn.Run{Launch: s.launch, Result: r, Real: placesOf(s.launch.Host).real()}, s.file.Grants())
	most := 4 * mostListed
	if verbose {
		most = math.MaxInt
	}
	for _, held := range p.Withheld[:min(len(p.Withheld), most)] {
		say.Line(w, "withheld %s: %s", held.What, held.Why)
	}
	if len(p.Withheld) > most {
		say.Line(w, "withheld %d more, which --verbose names", len(p.Withheld)-most)
	}
	if len(p.Passed) > 0 && (verbose || r.Exit != 0) {
		say.Line(w, "passed over, as probes: %s", policy.List(p.Passed, max(most/4, mostListed)))
	}
	if p.Incomplete {
		say.Line(w, "warning: the run was refused more than one lesson holds; learn again for the rest")
	}
	saved, err := s.file.Save(p)
	if err != nil {
		say.Line(w, "warning: %s is left as it is: %v", s.typed, err)
	}
	if saved == "" {
		return
	} else if saved == s.file.Path() {
		saved = s.typed
	}
	s.summary(w, p, saved, most, r.Exit != 0 || failure != nil)
}

func (s *learner) summary(w io.Writer, p learn.Proposal, saved string, most int, failed bool) {
	var added []string
	for _, row := range p.Added {
		added = append(added, row.String())
	}
	switch {
	case len(added) > 0:
		say.Line(w, "learnt %s", policy.List(added, most))
	case p.Known && !s.applied:
		say.Line(w, "learnt nothing new: %s has it already, and was not applied", saved)
	default:
		say.Line(w, "learnt nothing new")
		return
	}
	if p.Guess != "" {
		say.Line(w, "note: %s is a guess: it was the last thing looked for before the job failed", p.Guess)
	}
	next := []string{"--with", say.Word(filepath.Clean(saved))}
	if failed {
		next = append(next, "--learn", next[1])
	}
	say.Line(w, "read %s, then run the job again with %s", saved, strings.Join(next, " "))
}
