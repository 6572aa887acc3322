package learn

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// neededRow is the row that would have let an attempt do as it does on the host.
type neededRow struct {
	op policy.Op
	// name is what to grant, so that the links on the way are there too.
	name string
	hostpath.Path
	// probe says that programs try such things and do without.
	probe bool
	// alone keeps a file from being folded into its folder.
	alone bool
}

// locate finds a path on the host. A link that an app could have made is not kept.
func (p *proposer) locate(op policy.Op, name string) (_ neededRow, exists bool) {
	found, err := p.Launch.Host.Paths.Resolve(name)
	if _, planted := errors.AsType[*hostpath.LinkError](err); planted {
		name = found.Real
		found, err = p.Launch.Host.Paths.Resolve(name)
	}
	return neededRow{op: op, name: name, Path: found}, err == nil
}

// needs returns those of the attempts that would have worked on the host, in order.
func (p *proposer) needs() (all []neededRow) {
	attempts := p.Result.Attempts
	if program := p.Launch.Command[0]; strings.Contains(program, "/") { // the sandbox starts it unobserved
		if name, err := filepath.Abs(program); err == nil {
			attempts = slices.Insert(slices.Clone(attempts), 0, attempt.Attempt{Kind: attempt.Exec, Path: name})
		}
	}
	// found has the programs that a search of PATH has found by now.
	found := map[string]bool{}
	for _, a := range attempts {
		if n, exists := p.locate(policy.OpExec, a.Path); a.Kind == attempt.Ran && exists {
			found[filepath.Base(n.name)] = true
		}
		p.Incomplete = p.Incomplete || a.Kind == attempt.Lost
	}
	for _, a := range attempts {
		n, works := p.needOf(a)
		if !works {
			continue
		}
		if n.op == policy.OpExec && a.Kind != attempt.Ran && slices.Contains(p.searchPath, filepath.Dir(n.name)) {
			if found[filepath.Base(n.name)] && !slices.ContainsFunc(all, func(earlier neededRow) bool { return earlier.name == n.name }) {
				continue
			}
			found[filepath.Base(n.name)] = true
		}
		if a.Kind != attempt.Ran {
			all = append(all, n)
		}
		if a.Kind == attempt.Exec || a.Kind == attempt.Ran {
			if interpreter, exists := p.locate(policy.OpExec, interpreterOf(n.Real)); exists && interpreter.Mode.IsRegular() {
				all = append(all, interpreter)
			}
		}
	}
	return all
}

func (p *proposer) needOf(a attempt.Attempt) (_ neededRow, works bool) {
	if !filepath.IsAbs(a.Path) {
		return neededRow{}, false
	}
	n, exists := p.locate(policy.OpRead, a.Path)
	runs := exists && n.Mode.IsRegular() && canAccess(n.Real, execute)
	switch kind := a.Kind; {
	case kind == attempt.Socket:
		n.op = policy.OpSocket
		return n, exists && n.Mode.Type() == fs.ModeSocket && canAccess(n.Real, write)
	case kind == attempt.Exec, kind == attempt.Ran:
		n.op = policy.OpExec
		return n, runs
	case kind == attempt.Look && runs && slices.Contains(p.searchPath, filepath.Dir(n.name)):
		n.op, n.probe = policy.OpExec, true
		return n, true
	case kind == attempt.Look, kind == attempt.Mkdir && exists:
		n.probe = true
		return n, exists && canAccess(n.Real, read)
	case kind == attempt.Read:
		n.probe = p.isDotted(n.name) || p.system.cover(n.Real)
		return n, exists && canAccess(n.Real, read)
	case kind == attempt.Write, kind == attempt.Create && exists:
		n.op = policy.OpWrite
		return n, exists && !n.Mode.IsDir() && canAccess(n.Real, write)
	}
	// The rest change a folder. Only mkdir -p goes on to make those between.
	n, exists = p.locate(policy.OpWrite, filepath.Dir(a.Path))
	for a.Kind == attempt.Mkdir && !exists && n.name != "/" {
		n, exists = p.locate(policy.OpWrite, filepath.Dir(n.name))
	}
	return n, exists && n.Mode.IsDir() && canAccess(n.Real, write) && !strings.Contains(a.Path, "/__pycache__")
}

// isDotted is true of a dotfile, and of all that is in a dot folder of the home.
func (p places) isDotted(name string) bool {
	return strings.HasPrefix(p.short(name), "~/.") || strings.HasPrefix(filepath.Base(name), ".")
}

// interpreterOf returns what the kernel runs for a script, or "".
func interpreterOf(program string) string {
	file, err := openPlain(os.OpenFile, program)
	if err != nil {
		return ""
	}
	defer file.Close()
	const kernelReads = 256
	line, _ := bufio.NewReader(io.LimitReader(file, kernelReads)).ReadString('\n') // as much as there is
	rest, isScript := strings.CutPrefix(line, "#!")
	if words := strings.Fields(rest); isScript && len(words) > 0 && filepath.IsAbs(words[0]) {
		return filepath.Clean(words[0])
	}
	return ""
}

// access is a mode of access(2).
type access uint32

const (
	execute access = 1 << iota
	write
	read
)
