package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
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

// installTree returns the folders that a program loads the rest of itself from. It
// goes by the layouts that installers make, and never takes a folder only because
// the program is in it: tools keep their credentials there too.
func (f *finder) installTree(found string, program hostpath.Path) (folders []string) {
	if before, _, ok := strings.Cut(program.Real, "/node_modules/"); ok { // with its hoisted dependencies
		return []string{before + "/node_modules"}
	}
	for _, link := range program.Links { // npm link
		if p, err := f.paths.Resolve(link.At); err == nil && p.Mode.IsDir() && strings.Contains(link.At, "/node_modules/") {
			return []string{p.Real}
		}
	}
	dir := filepath.Dir(program.Real)
	prefix := filepath.Dir(dir)
	for _, venv := range []string{filepath.Dir(filepath.Dir(found)), prefix} {
		if exists(filepath.Join(venv, "pyvenv.cfg")) {
			folders = append(folders, venv)
		}
	}
	switch inBin := filepath.Base(dir) == "bin"; {
	case slices.Contains(folders, prefix), inBin && prefix == f.home:
	case inBin && filepath.Base(prefix) == ".local": // pip install --user
		if slices.ContainsFunc(interpreters(program.Real), isPython) {
			packages, _ := f.paths.Glob(policy.QuotePattern(prefix) + "/lib/python*/site-packages") // or it does not start
			folders = append(folders, f.plainFolders("/", packages...)...)
		}
	case inBin:
		folders = append(folders, f.plainFolders(prefix, "lib", "lib64", "libexec")...)
	case filepath.Base(prefix) == "versions": // one release, unpacked
		folders = append(folders, dir)
	case dir != f.home: // beside a wrapper script, a shim of pnpm or a bundle of PyInstaller
		folders = append(folders, f.plainFolders(dir, "node_modules", "global", "_internal")...)
	}
	return folders
}

func isPython(program string) bool { return strings.HasPrefix(filepath.Base(program), "python") }

// plainFolders returns those of the names that are folders in dir, and not links.
func (f *finder) plainFolders(dir string, names ...string) (folders []string) {
	for _, name := range names {
		if p, err := f.paths.Resolve(filepath.Join(dir, name)); err == nil && p.Mode.IsDir() && len(p.Links) == 0 {
			folders = append(folders, p.Real)
		}
	}
	return folders
}

// forApp keeps the programs and sites of g the app's, where they would be the commands'.
func (f *finder) forApp(g policy.Grants) policy.Grants {
	own := bashrules.AppOnly{Exec: g.Files.Exec}
	if g.Network != nil {
		own.Sites = g.Network.Sites
	}
	if bashrules.Exclusive(f.profile) && len(own.Exec)+len(own.Sites) > 0 {
		g.Network = nil
		bashrules.CommandsKey.Set(&g.Keys, &bashrules.Commands{App: own})
	}
	return g
}
