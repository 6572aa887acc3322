package learn

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// foldAt is how many files of one folder must be read before the folder stands for them.
const foldAt = 3

func (p *proposer) addPaths() {
	var probes []neededRow
	// explained says that the last refusal was a withheld one, so no optional access caused the failure.
	explained := false
	for _, n := range p.needs() {
		switch {
		case p.granted(n), p.inDocument(n):
		case p.routine.cover(n.name) && n.op != policy.OpWrite, p.routine.cover(n.Real) && n.Mode&fs.ModeDevice != 0:
		case n.probe && (p.isBroad(n.name) || p.isBroad(n.Real)):
		case n.probe && !p.isSecret(n.name) && !p.isSecret(n.Real) && !p.state.cover(n.Real):
			probes, explained = append(probes, n), false
		default:
			explained = !p.propose(n)
		}
	}
	failed := p.Result.Exit != 0 || p.Result.Session == ""
	if last := len(probes) - 1; failed && !explained && !p.Known && len(p.Added) == 0 && last >= 0 {
		if p.propose(probes[last]) {
			p.Guess = p.entry(probes[last]).String()
		}
		probes = probes[:last]
	}
	for _, n := range slices.Backward(probes) {
		if text := p.short(n.name); len(p.Passed) < maxEntries && !slices.Contains(p.Passed, text) && !covers(p.Added, p.entry(n)) {
			p.Passed = append(p.Passed, text)
		}
	}
}

func (p *proposer) entry(n neededRow) Entry { return Entry{n.op, p.short(n.name)} }

// granted reports whether the policy has a row for it, in which case one more is no help.
func (p *proposer) granted(n neededRow) bool {
	ops := []policy.Op{n.op, policy.OpDevice}
	if m := chain.Body[*policy.Manifest](p.Launch.Chain); n.op == policy.OpRead || n.op == policy.OpExec && m != nil && m.App.ExecReadable {
		ops = append(ops, policy.OpRead, policy.OpExec)
	}
	has := func(path string) bool {
		return slices.ContainsFunc(ops, func(op policy.Op) bool { return p.rows[op].cover(path) })
	}
	return has(n.name) && has(n.Real) && p.masked(n) == ""
}

// masked says how the policy takes a path away, or returns "".
func (p *proposer) masked(n neededRow) string {
	switch {
	case p.rows[policy.OpHide].cover(n.Real):
		return "the policy hides it"
	case n.op == policy.OpWrite && (p.rows[policy.OpReadOnly].cover(n.Real) || p.rows[policy.OpShield].cover(n.Real)):
		return "the policy keeps it from being written"
	}
	return ""
}

// inDocument reports whether the document has it, though the run did not.
func (p *proposer) inDocument(n neededRow) bool {
	has := covers(p.written(), p.entry(n)) && p.masked(n) == "" && p.forbiddingLayers(policy.Row{Resource: n.Real, Op: n.op}) == ""
	p.Known = p.Known || has
	return has
}

// written returns the document's paths.
func (p *proposer) written() (all []Entry) {
	for op, paths := range map[policy.Op][]string{policy.OpRead: p.has.Files.Read, policy.OpWrite: p.has.Files.Write, policy.OpExec: p.has.Files.Exec} {
		for _, path := range paths {
			all = append(all, Entry{op, path})
		}
	}
	return all
}

// implies is true of a grant at or above another. Whatever runs can be read.
func (e Entry) implies(other Entry) bool {
	return e.Op != policy.OpConnect && (e.Op == other.Op || e.Op == policy.OpExec && other.Op == policy.OpRead) && policy.Within(other.Text, e.Text)
}

func covers(all []Entry, e Entry) bool {
	return slices.ContainsFunc(all, func(have Entry) bool { return have.implies(e) })
}

// whyNot says why a need must not be proposed, or returns "".
func (p *proposer) whyNot(n neededRow) string {
	for _, path := range []string{n.Real, n.name} {
		switch secret := p.secret.beneath(path); {
		case p.state.cover(path):
			return "it is SHarness's own state"
		case p.isSecret(path):
			return "it holds credentials"
		case p.isBroad(path):
			return "it is too wide a folder; grant what the job needs in it yourself"
		case secret != "":
			return "it would contain " + p.short(secret) + ", which holds credentials"
		case p.state.beneath(path) != "":
			return "it contains SHarness's own state"
		case say.Plain(path) != path:
			return "its name is not plain text"
		case n.op == policy.OpWrite && (p.trusted.cover(path) || p.trusted.beneath(path) != "" || p.searchPath.cover(path) || p.searchPath.beneath(path) != "" || slices.Contains(strings.Split(path, "/"), ".git")):
			return "your own tools run or trust what is there"
		}
	}
	switch layers := p.forbiddingLayers(policy.Row{Resource: n.Real, Op: n.op}); {
	case p.masked(n) != "":
		return p.masked(n)
	case n.op == policy.OpSocket:
		return "its server would act for the app; if you mean it, add --socket " + say.Word(n.Real)
	case n.Mode&fs.ModeDevice != 0:
		return "it is a device; if you mean it, add --device " + say.Word(n.Real)
	case layers != "":
		return layers
	case n.Mode.IsDir():
		return p.search(n.Real, maxSearched)
	}
	return ""
}

// propose adds a need unless there is an objection, and reports whether it is met.
func (p *proposer) propose(n neededRow) bool {
	e := p.entry(n)
	if covers(p.Added, e) && p.masked(n) == "" {
		return true
	} else if len(p.Added) >= maxEntries || len(p.Withheld) >= maxEntries {
		p.Incomplete = true
		return false
	} else if why := p.whyNot(n); why != "" {
		p.withhold(e, why)
		return false
	}
	if folder, ok := p.fold(n); ok {
		e = folder
	}
	p.Added = slices.DeleteFunc(p.Added, e.implies)
	for _, old := range p.written() {
		if e.implies(old) && !slices.Contains(p.Covered, old) {
			p.Covered = append(p.Covered, old)
		}
	}
	p.add(e)
	if n.op == policy.OpWrite {
		// As with --write. Without it, a private folder above the path would lose its own read.
		n.op, n.alone = policy.OpRead, true
		if !p.granted(n) && !covers(p.written(), p.entry(n)) {
			p.propose(n)
		}
	}
	return true
}

// fold returns the folder of a file that is read, if enough of its siblings are.
// Writing and running stay file by file, and no folder is folded into another.
func (p *proposer) fold(n neededRow) (Entry, bool) {
	if n.op != policy.OpRead || n.alone || n.Mode.IsDir() || slices.Contains(p.system, filepath.Dir(n.name)) {
		return Entry{}, false
	}
	folder, exists := p.locate(n.op, filepath.Dir(n.name))
	e, siblings := p.entry(folder), map[string]bool{p.short(n.name): true}
	for _, other := range slices.Concat(p.Added, p.written()) {
		if other.Op == n.op && filepath.Dir(other.Text) == e.Text {
			siblings[other.Text] = true
		}
	}
	if !exists || len(siblings) < foldAt || filepath.Dir(n.Real) != folder.Real || p.unfoldable[folder.Real] {
		return Entry{}, false
	}
	// The workspace's neighbours are other work.
	p.unfoldable[folder.Real] = p.whyNot(folder) != "" || p.rows[policy.OpHide].beneath(folder.Real) != "" || p.rows[policy.OpWrite].beneath(folder.Real) != ""
	return e, !p.unfoldable[folder.Real]
}
