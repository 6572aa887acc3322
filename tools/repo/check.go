package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
)

// check returns one line per problem, each starting with the file at fault.
func (r *repo) check(chosen []*module) []string {
	problems := r.checkLinks()
	stale, err := r.stale(chosen)
	if err != nil {
		problems = append(problems, err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(stale)) {
		problems = append(problems, name+": is out of date; run `go run ./tools/repo sync`")
	}
	for _, m := range chosen {
		problems = slices.Concat(problems, r.checkImports(m), r.checkDoorNames(m))
		if !within(m.dir, "tools") {
			problems = slices.Concat(problems, r.checkFiles(m), r.checkReality(m), r.checkBudget(m))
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
