package main

import (
	"fmt"
	"slices"
)

// mayImport says which siblings a module may import outside its tests. The first row that covers it counts.
var mayImport = []struct {
	role     string
	siblings []string
	reason   string
}{
	{"policy", nil, "policy imports no sibling, so that every module can import it"},
	{"door", []string{"policy"}, "the kit imports only the policy, so that a door installs without a launcher"},
	{"sandbox", []string{"policy"}, "the sandbox imports only the policy: it applies a level-1 document, and knows no door"},
	{"chain", []string{"policy", "level"}, "the chain imports only the policy and the levels, so that compiling never looks at the host"},
	{"launcher", []string{"policy", "door", "sandbox", "chain"}, "the launcher imports no door and no workspace: their work reaches it as hooks"},
	{"workspace", []string{"policy", "sandbox"}, "the workspace imports only the policy and the sandbox: it judges files, and knows no launch"},
	{"level/l0", []string{"policy", "door", "sandbox", "chain", "launcher"}, "level 0 measures a launch, and learns of doors from their vocabularies"},
	{"level/l1", []string{"policy", "door", "sandbox", "chain", "launcher"}, "level 1 translates a chain, and learns of doors from their vocabularies"},
	{"level", []string{"policy", "door"}, "a compiler imports only the policy and the kit, and is given its vocabularies"},
}

// use is one import in one file that is not a test.
type use struct {
	from     *module
	file     source
	imported string
	// to is the other module of this checkout that holds the package, or an empty one.
	to *module
}

// forbidden lists the rules that are not about one shared module.
var forbidden = []struct {
	breaks func(u use) bool
	reason string
}{
	{
		func(u use) bool { return u.to.role() == "standard" && !u.file.isMain },
		"only mains and tests import the list of doors; other code is given it",
	},
	{
		func(u use) bool {
			return u.from.door() != "" && !slices.Contains([]string{"", "policy", "door"}, u.to.role()) && u.to.door() != u.from.door()
		},
		"a door imports only the policy and the kit: it calls another door over an edge, and installs alone",
	},
	{
		func(u use) bool {
			return u.from.role() == "standard" && !slices.Contains([]string{"", "policy", "door"}, u.to.role()) && !u.importsPart("rules", "host", "cli", "client")
		},
		"the list of doors imports only their rules, hooks and verbs, so that it links no server",
	},
	{
		func(u use) bool {
			return u.from.dir == "cmd/sharness-ai" && u.to.door() != "" && !u.importsPart("rules", "host", "cli", "client") && u.file.name != "cmd/sharness-ai/bundle.go"
		},
		"verbs import no door's server: only bundle.go does, so that any node can be replaced",
	},
	{
		func(u use) bool { return u.from.isCompiler() && !u.file.isMain && u.impure() },
		"a compiler is pure: no clock, environment, file system, network or randomness",
	},
	{
		func(u use) bool {
			ownServer := within(u.imported, modulePrefix+"packages/"+u.from.door()) && !u.importsPart("rules")
			return u.from.door() != "" && within(u.file.name, u.from.dir+"/rules") && (u.impure() || ownServer)
		},
		"a door's rules are pure, like the compilers that call them",
	},
}

// importsPart reports whether the package is in one of these folders of a door.
func (u use) importsPart(folders ...string) bool {
	door := u.to.door()
	if u.to.dir == "" {
		door = u.from.door()
	}
	return door != "" && slices.ContainsFunc(folders, func(folder string) bool { return within(u.imported, modulePrefix+"packages/"+door+"/"+folder) })
}

// pureNames are all that pure code may use of two packages that also reach the clock and the network.
var pureNames = map[string][]string{"net": {"JoinHostPort", "SplitHostPort"}, "time": {"Duration", "ParseDuration"}}

func (u use) impure() bool {
	if u.imported == "net/netip" || u.imported == "net/url" {
		return false // these only parse
	}
	if names, ok := pureNames[u.imported]; ok {
		used := u.file.selected(u.imported)
		return used == nil || slices.ContainsFunc(used, func(name string) bool { return !slices.Contains(names, name) })
	}
	roots := []string{"os", "time", "net", "math/rand", "crypto/rand", "syscall", "io/ioutil", "golang.org/x/sys"}
	return slices.ContainsFunc(roots, func(root string) bool { return within(u.imported, root) })
}

// reasons returns why an import is not allowed.
func (u use) reasons() (reasons []string) {
	for _, rule := range forbidden {
		if rule.breaks(u) {
			reasons = append(reasons, rule.reason)
		}
	}
	// A level's main hands it the doors, and the workspace that a launcher needs.
	if u.to.dir == "" || u.from.isNode() && (u.to.role() == "standard" || u.to.role() == "workspace" && u.file.isMain) {
		return reasons
	}
	for _, row := range mayImport {
		if !within(u.from.role(), row.role) {
			continue
		}
		if !slices.ContainsFunc(row.siblings, func(role string) bool { return within(u.to.role(), role) }) {
			reasons = append(reasons, row.reason)
		}
		break
	}
	return reasons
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
			for _, reason := range u.reasons() {
				problems = append(problems, fmt.Sprintf("%s: imports %s, but %s", s.name, imported, reason))
			}
		}
	}
	return problems
}
