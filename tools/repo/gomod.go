package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// siblingVersion is what modules of this checkout require of each other.
const siblingVersion = "v0.0.0"

// versions returns the highest version that any module requires of each outside dependency.
func (r *repo) versions() map[string]string {
	highest := map[string]string{}
	for _, m := range r.modules {
		for _, req := range m.gomod.Require {
			if !strings.HasPrefix(req.Mod.Path, modulePrefix) && semver.Compare(req.Mod.Version, highest[req.Mod.Path]) > 0 {
				highest[req.Mod.Path] = req.Mod.Version
			}
		}
	}
	return highest
}

// wantGoMod returns m's go.mod with its path, its siblings and the shared
// versions set. What remains is the job of `go mod tidy`.
func (r *repo) wantGoMod(m *module) ([]byte, error) {
	f, err := modfile.Parse(m.dir+"/go.mod", modfile.Format(m.gomod.Syntax), nil)
	if err != nil {
		return nil, err
	}
	err = errors.Join(f.AddModuleStmt(m.path()), r.setRequires(m, f), r.setReplaces(m, f))
	f.Cleanup()
	return modfile.Format(f.Syntax), err
}

func (r *repo) setRequires(m *module, f *modfile.File) (err error) {
	versions, reachable := r.versions(), r.reachable(m)
	for _, req := range slices.Clone(f.Require) {
		switch path := req.Mod.Path; {
		case versions[path] != "":
			err = errors.Join(err, f.AddRequire(path, versions[path]))
		case slices.Contains(reachable, r.provider(path)):
			err = errors.Join(err, f.AddRequire(path, siblingVersion))
		default:
			err = errors.Join(err, f.DropRequire(path))
		}
	}
	for _, sibling := range r.siblings(m) {
		err = errors.Join(err, f.AddRequire(sibling.path(), siblingVersion))
	}
	// A new import takes the version that the other modules have, not the latest.
	for _, s := range m.sources {
		for _, imported := range s.imports {
			if path := longestPrefix(imported, versions); path != "" {
				err = errors.Join(err, f.AddRequire(path, versions[path]))
			}
		}
	}
	return err
}

func longestPrefix(importPath string, versions map[string]string) (longest string) {
	for path := range versions {
		if within(importPath, path) && len(path) > len(longest) {
			longest = path
		}
	}
	return longest
}

// setReplaces covers indirect siblings too, since only the main module's
// replace lines count.
func (r *repo) setReplaces(m *module, f *modfile.File) error {
	for _, old := range slices.Clone(f.Replace) {
		if strings.HasPrefix(old.Old.Path, modulePrefix) {
			if err := f.DropReplace(old.Old.Path, old.Old.Version); err != nil {
				return err
			}
		}
	}
	f.Cleanup()
	reachable := r.reachable(m)
	block := &modfile.LineBlock{Token: []string{"replace"}}
	for _, sibling := range r.modules {
		if !slices.Contains(reachable, sibling) {
			continue
		}
		relative, err := filepath.Rel(r.abs(m.dir), r.abs(sibling.dir))
		if err != nil {
			return err
		}
		if relative = filepath.ToSlash(relative); !modfile.IsDirectoryPath(relative) {
			relative = "./" + relative
		}
		block.Line = append(block.Line, &modfile.Line{Token: []string{sibling.path(), "=>", relative}, InBlock: true})
	}
	f.Syntax.Stmt = append(f.Syntax.Stmt, block)
	return nil
}

// tidy runs `go mod tidy` on the module alone, as someone who installs it sees it.
func (r *repo) tidy(m *module, flags ...string) error {
	cmd := exec.Command("go", append([]string{"mod", "tidy"}, flags...)...)
	cmd.Dir = r.abs(m.dir)
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: go mod tidy: %w\n%s", m.dir, err, bytes.TrimSpace(output))
	}
	return nil
}

// write leaves a file alone if it already holds text.
func (r *repo) write(name string, text []byte) error {
	if old, err := r.read(name); err == nil && bytes.Equal(old, text) {
		return nil
	}
	return os.WriteFile(r.abs(name), text, 0o644)
}
