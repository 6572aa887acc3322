package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

const syncHint = "run `go run ./tools/repo sync`"

// check returns one line per problem, each starting with the file at fault.
func (r *repo) check(chosen []*module) []string {
	problems := append(r.drift("go.work", r.wantGoWork), r.checkLinks()...)
	for _, door := range r.vocabularies() {
		problems = append(problems, r.drift(targetsPath(door), func() ([]byte, error) { return r.wantTargets(door) })...)
	}
	for _, m := range chosen {
		problems = slices.Concat(problems, r.checkGoMod(m), excuse(r.checkImports(m)), excuse(r.checkDoorNames(m)))
		if !within(m.dir, "tools") {
			problems = slices.Concat(problems, r.checkFiles(m), r.checkReality(m))
		}
	}
	return problems
}

func (r *repo) drift(name string, want func() ([]byte, error)) []string {
	text, err := want()
	if err != nil {
		return []string{fmt.Sprintf("%s: %v", name, err)}
	}
	if got, err := r.read(name); err != nil || !bytes.Equal(got, text) {
		return []string{name + ": is out of date; " + syncHint}
	}
	return nil
}

func (r *repo) checkGoMod(m *module) (problems []string) {
	name, versions := m.dir+"/go.mod", r.versions()
	for _, req := range m.gomod.Require {
		if want := versions[req.Mod.Path]; want != "" && want != req.Mod.Version {
			problems = append(problems, fmt.Sprintf("%s: requires %s, but another module has %s; %s", name, req.Mod, want, syncHint))
		}
	}
	if problems == nil {
		problems = r.drift(name, func() ([]byte, error) { return r.wantGoMod(m) })
	}
	if problems == nil {
		if err := r.tidy(m, "-diff"); err != nil {
			problems = append(problems, fmt.Sprintf("%s: is not tidy; %s\n%v", name, syncHint, err))
		}
	}
	return problems
}

func (r *repo) checkFiles(m *module) (problems []string) {
	required := []string{"README.md", "REALITY.md"}
	if m.isNode() {
		required = append(required, "ACCEPTS.json", "EMITS.json", "vectors/*", "cmd/"+m.exec()+"/main.go")
	}
	for _, pattern := range required {
		pattern = path.Join(m.dir, pattern)
		if found, err := fs.Glob(os.DirFS(r.root), pattern); err != nil || found == nil {
			problems = append(problems, pattern+": is missing")
		}
	}
	if !slices.ContainsFunc(m.sources, source.isTest) {
		problems = append(problems, m.dir+": has no tests")
	}
	return problems
}
