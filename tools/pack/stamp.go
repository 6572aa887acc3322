package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

const (
	modulePrefix = "github.com/sharness-ai/sharness-go/"
	// versionFile tells programs their version where the go command cannot.
	versionFile = "packages/door/release/VERSION"
)

var programFile = regexp.MustCompile(`(^|/)cmd/sharness-ai[^/]*/main\.go$`)

// sources is a commit's files as a release has them.
type sources struct {
	parent  commit
	version string
	files   tree
	// modules has every module of go.work by its folder.
	modules map[string]*packedModule
}

type packedModule struct {
	requires []string // the folders of siblings
	zip      []byte
	sum      string // of zip; empty until it is made
	visited  bool
}

// stamp drops the modules' replace lines, which `go install` refuses, and has them
// require each other at version. With none, it is that of the release that head
// is, or else one that names head. Stamping a release again changes nothing.
func stamp(head commit, version string) (*sources, error) {
	// Not a pseudo-version: that would claim to be the commit's own files.
	version = cmp.Or(version, head.released(), "v0.0.0-dev."+head.time.Format("20060102150405")+".g"+head.id[:12])
	if semver.Canonical(version) != version || module.CheckPathMajor(version, "") != nil || module.IsPseudoVersion(version) {
		return nil, fmt.Errorf("the version %q is not like v1.2.3 or v0.4.0-rc.1; the module paths allow only v0 and v1", version)
	}
	if head.files["go.work"] == nil {
		return nil, errors.New("the commit has no go.work; run this in the root of the checkout")
	}
	s := &sources{parent: head, version: version, files: maps.Clone(head.files), modules: map[string]*packedModule{}}
	s.files[versionFile] = []byte(version + "\n")
	if err := s.stampWork(); err != nil {
		return nil, err
	}
	for _, step := range []func(folder string) error{s.stampModule, s.pack} {
		for _, folder := range s.folders() {
			if err := step(folder); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// released returns the version of the release that the commit is, or "".
func (c commit) released() string {
	return semver.Canonical(strings.TrimSpace(string(c.files[versionFile])))
}

func (s *sources) folders() []string { return slices.Sorted(maps.Keys(s.modules)) }

// programs returns the folders of the front door and of every node's main.
func (s *sources) programs() (folders []string) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if programFile.MatchString(name) && !strings.Contains(name, "/testdata/") && s.owner(name) != "" {
			folders = append(folders, path.Dir(name))
		}
	}
	return folders
}

// owner returns the folder of the module that a file or folder belongs to.
func (s *sources) owner(name string) string {
	for ; name != "."; name = path.Dir(name) {
		if s.modules[name] != nil {
			return name
		}
	}
	return ""
}

// stampWork finds the modules. It moves their replace lines into go.work, which is in
// no module, so that a checkout of the release builds without fetching itself.
func (s *sources) stampWork() error {
	work, err := modfile.ParseWork("go.work", s.files["go.work"], nil)
	if err != nil {
		return err
	}
	for _, old := range work.Replace {
		err = errors.Join(err, work.DropReplace(old.Old.Path, old.Old.Version))
	}
	work.Cleanup()
	block := &modfile.LineBlock{Token: []string{"replace"}}
	for _, use := range work.Use {
		folder := path.Clean(use.Path)
		s.modules[folder] = new(packedModule)
		block.Line = append(block.Line, &modfile.Line{Token: []string{modulePrefix + folder, s.version, "=>", "./" + folder}, InBlock: true})
	}
	work.Syntax.Stmt = append(work.Syntax.Stmt, block)
	s.files["go.work"] = modfile.Format(work.Syntax)
	return err
}

func (s *sources) stampModule(folder string) error {
	name := folder + "/go.mod"
	f, err := modfile.Parse(name, s.files[name], nil)
	if err != nil {
		return err
	} else if f.Module == nil || f.Module.Mod.Path != modulePrefix+folder {
		return fmt.Errorf("%s: is not committed, or does not name the module %s", name, modulePrefix+folder)
	}
	for _, r := range f.Replace {
		if !strings.HasPrefix(r.Old.Path, modulePrefix) {
			return fmt.Errorf("%s: replaces %s, so an installed program would differ from the tested one", name, r.Old.Path)
		}
		err = errors.Join(err, f.DropReplace(r.Old.Path, r.Old.Version))
	}
	for _, r := range f.Require {
		if sibling, ok := strings.CutPrefix(r.Mod.Path, modulePrefix); ok {
			if s.modules[sibling] == nil {
				return fmt.Errorf("%s: requires %s, which is not in go.work; run `go run ./tools/repo sync`", name, sibling)
			}
			s.modules[folder].requires = append(s.modules[folder].requires, sibling)
			err = errors.Join(err, f.AddRequire(r.Mod.Path, s.version))
		}
	}
	f.Cleanup()
	s.files[name] = modfile.Format(f.Syntax)
	return err
}

// pack puts the siblings' sums in a module's go.sum, so that it builds alone, and zips
// it. Of modules that require each other, one cannot have the sum of the other's zip.
func (s *sources) pack(folder string) (err error) {
	m := s.modules[folder]
	if m.visited {
		return nil
	}
	m.visited = true
	name := folder + "/go.sum"
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(s.files[name])), func(line []byte) bool {
		return bytes.HasPrefix(line, []byte(modulePrefix)) || len(bytes.TrimSpace(line)) == 0
	})
	for _, sibling := range m.requires {
		if err := s.pack(sibling); err != nil {
			return err
		}
		if sum := s.modules[sibling].sum; sum != "" {
			lines = append(lines, fmt.Appendf(nil, "%s %s %s\n", modulePrefix+sibling, s.version, sum))
		}
		sum, err := hash(tree{"go.mod": s.files[sibling+"/go.mod"]})
		if err != nil {
			return err
		}
		lines = append(lines, fmt.Appendf(nil, "%s %s/go.mod %s\n", modulePrefix+sibling, s.version, sum))
	}
	if len(m.requires) > 0 {
		slices.SortStableFunc(lines, func(a, b []byte) int { return bytes.Compare(bytes.Fields(a)[0], bytes.Fields(b)[0]) })
		s.files[name] = bytes.Join(lines, nil)
	}
	m.zip, m.sum, err = s.zip(folder)
	return err
}
