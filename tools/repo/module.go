package main

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// module is a folder with a go.mod. Its place in the tree says what it is.
type module struct {
	dir     string
	sources []source
}

// source is a Go file, whatever its build constraints.
type source struct {
	name    string
	isMain  bool
	imports []string
	syntax  *ast.File
}

func (s source) isTest() bool { return strings.HasSuffix(s.name, "_test.go") }

// selected returns each X of "pkg.X" in the file.
func (s source) selected(pkg string) (names []string) {
	for node := range ast.Preorder(s.syntax) {
		if selector, ok := node.(*ast.SelectorExpr); ok && types.ExprString(selector.X) == pkg {
			names = append(names, selector.Sel.Name)
		}
	}
	return names
}

func (m *module) path() string { return modulePrefix + m.dir }

// role is "fs/disk" for packages/fs/disk, and empty outside packages.
func (m *module) role() string {
	if role, ok := strings.CutPrefix(m.dir, "packages/"); ok {
		return role
	}
	return ""
}

// door is "fs" for the fs door, its targets and their twins, and otherwise empty.
func (m *module) door() string {
	first, _, _ := strings.Cut(m.role(), "/")
	if m.isShared() || first == "standard" {
		return ""
	}
	return first
}

// isShared is true of the modules that serve every door, and so know none.
func (m *module) isShared() bool {
	first, _, _ := strings.Cut(m.role(), "/")
	return slices.Contains([]string{"policy", "door", "sandbox", "chain", "launcher", "workspace", "level"}, first)
}

// isTarget is true of twins too.
func (m *module) isTarget() bool { return m.door() != "" && m.door() != m.role() }

func (r *repo) hasTargets(m *module) bool {
	return slices.ContainsFunc(r.modules, func(t *module) bool { return t.isTarget() && t.door() == m.role() })
}

func (m *module) isCompiler() bool {
	return strings.HasPrefix(m.role(), "level/") && m.role() != "level/l0" && m.role() != "level/l1"
}

func (m *module) isNode() bool { return m.door() != "" || within(m.role(), "level") }

// exec is the name of a node's program.
func (m *module) exec() string { return "sharness-ai-" + strings.ReplaceAll(m.role(), "/", "-") }

// vectorTest matches the tests that `make vectors` runs.
var vectorTest = regexp.MustCompile(`(?m)^func Test\w*Vectors`)

func (r *repo) runsVectors(m *module) bool {
	return m.role() != "" && slices.ContainsFunc(m.sources, func(s source) bool {
		text, _ := r.read(s.name) // it was read a moment ago
		return s.isTest() && vectorTest.Match(text)
	})
}
