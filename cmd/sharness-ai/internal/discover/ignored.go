package discover

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/places"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ignoredNotes marks the fragment of [finder.ignoredAbove].
const ignoredNotes = "ignored files above the workspace"

// maxIgnored bounds the paths above the workspace that are hidden.
const maxIgnored = 2000

// ignoredAbove hides what git ignores in the rest of the worktree, since that is where
// people keep credentials. What a build remakes stays, and so does what another grant names.
// An untracked name such as .env is hidden in any case, since an app may have written the rules.
func (f *finder) ignoredAbove() (g policy.Grants, err error) {
	if f.ReadOnlyTop == "" {
		return g, nil
	}
	s := ignoredSearch{finder: f, granted: []string{f.workspace}, remade: places.Remade.Words(), secret: places.SecretName.Words()}
	for _, fragment := range f.intent.With {
		for _, name := range slices.Concat(fragment.Files.Read, fragment.Files.Write, fragment.Files.Exec) {
			if p, err := f.paths.Resolve(name); err == nil && fragment.Notes != RepositoryNotes {
				s.granted = append(s.granted, p.Real)
			}
		}
	}
	if !slices.ContainsFunc(s.granted, func(grant string) bool { return policy.Within(f.top, grant) }) {
		s.search(f.top, worktree{}, nil)
	}
	if len(s.found) > maxIgnored {
		return g, &launcher.Error{
			Exit: launcher.ExitRefused, Err: fmt.Errorf("git ignores more than %d paths in %q outside the workspace, which is too many to hide", maxIgnored, f.top),
			Hint: fmt.Sprintf("--workspace %s gives the app the whole worktree, and --read %[1]s shows it those paths", say.Word(f.top)),
		}
	}
	for _, p := range s.found {
		g.Files.Hide = append(g.Files.Hide, f.hidePattern(p))
	}
	return g, nil
}

func (f *finder) hidePattern(p string) string { return printable(policy.QuotePattern(f.withTilde(p))) }

// printable puts a wildcard for each character that a document cannot hold.
func printable(pattern string) string {
	return strings.Map(func(r rune) rune {
		if r == utf8.RuneError || unicode.IsControl(r) {
			return '?'
		}
		return r
	}, pattern)
}

type ignoredSearch struct {
	*finder
	granted, remade, secret, found []string
}

// worktree is the outer one, or a repository within it.
type worktree struct {
	top string
	// tracked has the paths in its index and the folders above them, from top.
	tracked map[string]bool
}

func (s *ignoredSearch) search(dir string, tree worktree, rules ignoreRules) {
	entries, _ := os.ReadDir(dir) // what cannot be listed here cannot be listed inside
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has(".git") {
		tree, rules = worktree{top: dir}, ignoreRules(nil).with(dir, s.ownIgnores)
		if own, common, ok := s.gitFolders(dir); ok {
			tree.tracked, rules = trackedIn(own), rules.with(dir, readSmall(common+"/info/exclude", maxGitFile))
		}
	}
	if has(".gitignore") {
		rules = rules.with(dir, readSmall(dir+"/.gitignore", maxGitFile))
	}
	for _, entry := range entries {
		p := dir + "/" + entry.Name()
		tracked := tree.tracked[p[len(tree.top)+1:]]
		switch {
		case tracked && !entry.IsDir(), len(s.found) > maxIgnored, slices.Contains(s.granted, p):
		case entry.Type() == fs.ModeSymlink, entry.Name() == ".git", entry.Name() == ".gitignore": // a link's target is judged where it is
		case tracked || slices.ContainsFunc(s.granted, func(grant string) bool { return policy.Within(grant, p) }) ||
			!slices.Contains(s.secret, entry.Name()) && !rules.ignore(tree.top, p, entry.IsDir()):
			if entry.IsDir() {
				s.search(p, tree, rules)
			}
		case !s.isRemade(entry.Name()) && !isCompiled(p, entry):
			s.found = append(s.found, p)
		}
	}
}

func (s *ignoredSearch) isRemade(name string) bool {
	return !strings.HasPrefix(name, ".env") && matchesAny(s.remade, name)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well-formed
		return matched
	})
}

// isCompiled reports whether a file is a program that a build has left, under whatever name.
func isCompiled(p string, entry fs.DirEntry) bool {
	const magic = "\x7fELF"
	info, err := entry.Info()
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 && readSmall(p, int64(len(magic))) == magic // a core dump is not executable
}
