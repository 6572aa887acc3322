package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	maxInterpreters = 5   // the kernel's own limit on scripts that run scripts
	maxShebang      = 256 // and on the first line
)

// installation returns what the command and its interpreters need to start,
// wherever they are installed.
func (f *finder) installation(program string) (g policy.Grants) {
	for pending, n := []string{program}, 0; len(pending) > 0 && n < 2*maxInterpreters; n++ {
		found := f.lookPath(pending[0])
		pending = pending[1:]
		p, err := f.paths.Resolve(found)
		if found == "" || err != nil {
			continue // the launch says what is missing
		}
		if f.paths.Tainted(p.Real) {
			// Its first line may be an app's, so it can name only what is readable anyway.
			if policy.Within(p.Real, f.workspace) {
				f.grantProgram(&g.Files, found, p.Real)
				pending = append(pending, f.readable(interpreters(p.Real))...)
			}
			continue
		}
		f.grantProgram(&g.Files, found, p.Real)
		for _, folder := range f.installTree(found, p) {
			if !f.covered(f.profile.Files.Read, folder) && !policy.Within(f.home, folder) && !slices.Contains(g.Files.Read, f.withTilde(folder)) {
				g.Files.Read = append(g.Files.Read, f.withTilde(folder))
			}
		}
		pending = append(pending, interpreters(p.Real)...)
	}
	return g
}

// script returns the packages of an npm-installed script that is started as
// `node SCRIPT`, which is how the settings of MCP clients often name a server.
func (f *finder) script(program string, args []string) (g policy.Files) {
	if filepath.Base(program) != "node" || len(args) == 0 {
		return g
	}
	found := args[0]
	if !filepath.IsAbs(found) {
		found = filepath.Join(f.paths.Dir, found)
	}
	p, err := f.paths.Resolve(found)
	before, _, installed := strings.Cut(p.Real, "/node_modules/")
	if err == nil && installed && !f.paths.Tainted(p.Real) && !f.covered(f.profile.Files.Read, p.Real) {
		// By its given name too, so that the links on the way exist inside.
		g.Read = []string{f.withTilde(before + "/node_modules"), f.withTilde(filepath.Clean(found))}
	}
	return g
}

// grantProgram grants the program under the name it was found by, so that the
// links on the way exist inside too.
func (f *finder) grantProgram(files *policy.Files, found, target string) {
	runnable := f.profile.Files.Exec
	if f.profile.Files.ExecReadable {
		runnable = f.profile.Files.Read
	}
	if bashrules.Exclusive(f.profile) || !f.covered(runnable, found) || !f.covered(runnable, target) {
		files.Exec = append(files.Exec, f.withTilde(found))
	}
}

func (f *finder) readable(programs []string) []string {
	return slices.DeleteFunc(programs, func(program string) bool {
		p, err := f.paths.Resolve(f.lookPath(program))
		return err != nil || !f.covered(f.profile.Files.Read, p.Real)
	})
}

// lookPath returns the absolute path that the caller's shell would run, or "".
func (f *finder) lookPath(program string) string {
	candidates := []string{program}
	if !strings.Contains(program, "/") {
		candidates = nil
		for _, dir := range filepath.SplitList(f.host.Getenv("PATH")) {
			candidates = append(candidates, filepath.Join(dir, program))
		}
	}
	for _, candidate := range candidates {
		if !filepath.IsAbs(candidate) {
			candidate = filepath.Join(f.paths.Dir, candidate)
		}
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return filepath.Clean(candidate)
		}
	}
	return ""
}

// interpreters returns the programs that a script's first line names.
func interpreters(script string) []string {
	line, _, _ := strings.Cut(readSmall(script, maxShebang), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" {
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
				return []string{words[0], word}
			}
		}
	}
	return words[:1]
}
