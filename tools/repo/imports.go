package main

import (
	"fmt"
	"slices"
)

// use is one import in one file that is not a test.
type use struct {
	from     *module
	file     source
	imported string
	// to is the other module of this checkout that holds the package, or an empty one.
	to *module
}

// forbidden lists the architecture's rules. Every module below the front door
// has one, so none can be evaded by way of a sibling.
var forbidden = []struct {
	breaks func(u use) bool
	reason string
}{
	{
		func(u use) bool { return u.from.role() == "policy" && u.to.dir != "" },
		"policy imports no sibling, so that every module can import it",
	},
	{
		func(u use) bool { return u.from.role() == "sandbox" && (u.to.door() != "" || u.to.role() == "door") },
		"the sandbox applies a level-1 document and knows no door",
	},
	{
		func(u use) bool {
			return u.from.role() == "workspace" && !slices.Contains([]string{"", "policy", "sandbox"}, u.to.role())
		},
		"the workspace imports only the policy and the sandbox: it judges files, and knows no launch",
	},
	{
		func(u use) bool { return u.from.role() == "launcher" && u.to.door() != "" },
		"the launcher imports no door: it starts whatever a manifest's exec names",
	},
	{
		func(u use) bool {
			return u.from.dir == "cmd/sharness-ai" && u.to.door() != "" && u.file.name != "cmd/sharness-ai/bundle.go"
		},
		"verbs import no door: only bundle.go does, so that any node can be replaced",
	},
	{
		func(u use) bool {
			return (u.from.role() == "door" || within(u.from.role(), "level")) && u.to.door() != ""
		},
		"the kit and the levels import no door: they learn of doors from contracts and the catalogue",
	},
	{
		func(u use) bool { return u.from.isCompiler() && !u.file.isMain && impure(u.imported) },
		"a compiler is pure: no clock, environment, file system, network or randomness",
	},
	{
		func(u use) bool { return u.from.door() != "" && u.to.door() != "" && u.from.door() != u.to.door() },
		"a door or target imports no other door: it calls one over an edge, and installs alone",
	},
}

func impure(imported string) bool {
	if imported == "net/netip" || imported == "net/url" {
		return false // these only parse
	}
	roots := []string{"os", "time", "net", "math/rand", "crypto/rand", "syscall", "io/ioutil", "golang.org/x/sys"}
	return slices.ContainsFunc(roots, func(root string) bool { return within(imported, root) })
}

func (r *repo) checkImports(m *module) (problems []string) {
	for _, s := range m.sources {
		if s.isTest() {
			continue
		}
		for _, imported := range s.imports {
			u := use{from: m, file: s, imported: imported, to: r.provider(imported)}
			if u.to == nil || u.to == m {
				u.to = new(module)
			}
			for _, rule := range forbidden {
				if rule.breaks(u) {
					problems = append(problems, fmt.Sprintf("%s: imports %s, but %s", s.name, imported, rule.reason))
				}
			}
		}
	}
	return problems
}
