package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// wantModule returns m's go.mod and go.sum. It tidies a copy that requires everything,
// so the go command decides what stays, and every module has one version of each dependency.
func (r *repo) wantModule(m *module) (mod, sum []byte, _ error) {
	scratch, err := os.MkdirTemp("", "sharness-repo-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	modFile, sumFile := filepath.Join(scratch, "go.mod"), filepath.Join(scratch, "go.sum")
	mod, err = r.requiringAll(m)
	sum, _ = r.read(m.dir + "/go.sum") // a module may have none
	if err := errors.Join(err, os.WriteFile(modFile, mod, 0o600), os.WriteFile(sumFile, sum, 0o600)); err != nil {
		return nil, nil, err
	}
	if _, err := r.goMod(m, "tidy", modFile); err != nil {
		return nil, nil, err
	}
	graph, err := r.goMod(m, "graph", modFile)
	if err != nil {
		return nil, nil, err
	}
	mod, modErr := os.ReadFile(modFile)
	sum, sumErr := os.ReadFile(sumFile)
	f, err := modfile.Parse(modFile, mod, nil)
	if err := errors.Join(modErr, sumErr, err); err != nil {
		return nil, nil, err
	}
	// Only the main module's replace lines count, so it needs one for each sibling in its graph.
	err = r.setReplaces(m, f, func(sibling *module) bool { return strings.Contains(graph, " "+sibling.path()+"@") })
	return modfile.Format(f.Syntax), sum, err
}

// requiringAll returns m's go.mod with every sibling, and all that any module requires at its highest version.
func (r *repo) requiringAll(m *module) ([]byte, error) {
	versions := map[string]string{}
	for _, other := range r.modules {
		f, err := r.readGoMod(other)
		if err != nil {
			return nil, err
		}
		versions[other.path()] = "v0.0.0"
		for _, req := range f.Require {
			if !strings.HasPrefix(req.Mod.Path, modulePrefix) && semver.Compare(req.Mod.Version, versions[req.Mod.Path]) > 0 {
				versions[req.Mod.Path] = req.Mod.Version
			}
		}
	}
	delete(versions, m.path())
	f, err := r.readGoMod(m)
	if err != nil {
		return nil, err
	}
	for _, old := range slices.Clone(f.Require) {
		if versions[old.Mod.Path] == "" { // a sibling that is gone
			err = errors.Join(err, f.DropRequire(old.Mod.Path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		err = errors.Join(err, f.AddRequire(path, versions[path]))
	}
	err = errors.Join(err, f.AddModuleStmt(m.path()), r.setReplaces(m, f, func(sibling *module) bool { return sibling != m }))
	return modfile.Format(f.Syntax), err
}

func (r *repo) setReplaces(m *module, f *modfile.File, wanted func(*module) bool) (err error) {
	for _, old := range slices.Clone(f.Replace) {
		if strings.HasPrefix(old.Old.Path, modulePrefix) {
			err = errors.Join(err, f.DropReplace(old.Old.Path, old.Old.Version))
		}
	}
	f.Cleanup()
	block := &modfile.LineBlock{Token: []string{"replace"}}
	for _, sibling := range r.modules {
		if !wanted(sibling) {
			continue
		}
		relative, _ := filepath.Rel(m.dir, sibling.dir) // both are relative to the root
		if !modfile.IsDirectoryPath(relative) {
			relative = "./" + relative
		}
		block.Line = append(block.Line, &modfile.Line{Token: []string{sibling.path(), "=>", filepath.ToSlash(relative)}, InBlock: true})
	}
	f.Syntax.Stmt = append(f.Syntax.Stmt, block)
	f.Cleanup()
	return err
}

// goMod runs a verb of `go mod` on the module alone, as someone who installs it sees it.
func (r *repo) goMod(m *module, verb, modFile string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", "mod", verb, "-modfile", modFile)
	cmd.Dir, cmd.Env, cmd.Stderr = r.abs(m.dir), append(os.Environ(), "GOWORK=off"), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: go mod %s: %w\n%s", m.dir, verb, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
