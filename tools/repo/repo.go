package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

// modulePrefix and a module's folder make up its path.
const modulePrefix = "github.com/sharness-ai/sharness-go/"

// repo is a checkout. Names within it are slash-separated and relative to root.
type repo struct {
	root    string
	modules []*module // sorted by folder
	pages   []string  // the Markdown files
	files   *token.FileSet
}

// load reads the checkout that contains dir.
func load(dir string) (*repo, error) {
	root, err := findRoot(dir)
	if err != nil {
		return nil, err
	}
	r := &repo{root: root, files: token.NewFileSet()}
	var goFiles []string
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && ignoredFolder(entry.Name()):
			return fs.SkipDir
		case entry.Name() == "go.mod":
			r.modules = append(r.modules, &module{dir: path.Dir(name)})
		case !entry.IsDir() && path.Ext(name) == ".go":
			goFiles = append(goFiles, name)
		case !entry.IsDir() && path.Ext(name) == ".md":
			r.pages = append(r.pages, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(r.modules, func(a, b *module) int { return strings.Compare(a.dir, b.dir) })
	for _, name := range goFiles {
		if m := r.owner(name); m != nil {
			m.sources = append(m.sources, r.readSource(name))
		}
	}
	return r, nil
}

func findRoot(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	for err == nil {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("no go.work here or above; run this inside the checkout")
		}
		dir = filepath.Dir(dir)
	}
	return "", err
}

func ignoredFolder(name string) bool {
	return name == "testdata" || name == "node_modules" || name[0] == '.' || name[0] == '_'
}

func (r *repo) abs(name string) string { return filepath.Join(r.root, filepath.FromSlash(name)) }

func (r *repo) read(name string) ([]byte, error) { return fs.ReadFile(os.DirFS(r.root), name) }

func (r *repo) readGoMod(m *module) (*modfile.File, error) {
	text, err := r.read(m.dir + "/go.mod")
	if err != nil {
		return nil, err
	}
	return modfile.Parse(m.dir+"/go.mod", text, nil)
}

// readSource takes what imports it can from a file. Syntax errors are the
// compiler's to report, and must not stop the syncing of another module.
func (r *repo) readSource(name string) source {
	s := source{name: name, syntax: &ast.File{Name: new(ast.Ident)}}
	file, _ := parser.ParseFile(r.files, r.abs(name), nil, parser.ParseComments|parser.SkipObjectResolution)
	if file == nil {
		return s
	}
	s.syntax, s.isMain = file, file.Name.Name == "main"
	for _, spec := range file.Imports {
		if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
			s.imports = append(s.imports, imported)
		}
	}
	return s
}

// owner returns the innermost module that contains name, or nil.
func (r *repo) owner(name string) *module {
	for _, m := range slices.Backward(r.modules) {
		if within(name, m.dir) {
			return m
		}
	}
	return nil
}

// module returns the module in a folder, or nil.
func (r *repo) module(dir string) *module {
	if m := r.owner(dir); m != nil && m.dir == dir {
		return m
	}
	return nil
}

// provider returns the module of this checkout that holds a package, or nil.
func (r *repo) provider(importPath string) *module {
	if name, ok := strings.CutPrefix(importPath, modulePrefix); ok {
		return r.owner(name)
	}
	return nil
}

// choose returns the modules in the given folders, or all of them.
func (r *repo) choose(dirs []string) ([]*module, error) {
	if len(dirs) == 0 {
		return r.modules, nil
	}
	var chosen []*module
	for _, dir := range dirs {
		m := r.module(path.Clean(filepath.ToSlash(dir)))
		if m == nil {
			return nil, fmt.Errorf("%q has no go.mod; name a folder that `repo list` prints", dir)
		}
		chosen = append(chosen, m)
	}
	return chosen, nil
}

func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }
