package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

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
