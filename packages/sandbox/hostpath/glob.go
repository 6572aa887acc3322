package hostpath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Glob returns the paths that match a document's pattern now. "**" follows no link.
//
// A folder that is closed to the caller is passed over, unless the caller owns
// it: an app could have closed it to keep its content from being matched, and
// can open it again.
func (r Resolver) Glob(pattern string) ([]string, error) {
	var root rootFS
	var matches []string
	for _, pattern := range r.Patterns(pattern) {
		more, err := doublestar.Glob(&root, strings.TrimPrefix(forGlob(pattern), "/"), doublestar.WithNoFollow())
		if err != nil {
			return nil, err
		}
		matches = append(matches, more...)
	}
	for i, match := range matches {
		matches[i] = filepath.Join("/", fromGlob(match))
	}
	return matches, root.closed
}

// Matches reports whether a document's pattern would match a real path, if that existed.
func (r Resolver) Matches(pattern, real string) bool {
	return slices.ContainsFunc(r.Patterns(pattern), func(pattern string) bool {
		folder, rest := r.SplitPattern(pattern)
		p, _ := r.Resolve(folder) // where it is, or would be
		return doublestar.MatchUnvalidated(path.Join(policy.QuotePattern(p.Real), rest), real)
	})
}

// Patterns returns the absolute patterns that a document's pattern stands for.
func (r Resolver) Patterns(pattern string) []string {
	r.Home, r.Dir, r.Workspace = policy.QuotePattern(r.Home), policy.QuotePattern(r.Dir), policy.QuotePattern(r.Workspace)
	patterns := r.Meanings(pattern)
	patterns[0] = r.Expand(pattern)
	return patterns
}

// SplitPattern returns the folder of a document's pattern that has no wildcard, and the rest.
func (r Resolver) SplitPattern(pattern string) (folder, rest string) {
	folder, rest = doublestar.SplitPattern(forGlob(r.Patterns(pattern)[0]))
	return fromGlob(folder), strings.ReplaceAll(rest, backslash, `\\`)
}

// backslash stands for that character in the names that doublestar sees. Where it opens a
// part of a pattern as a path it unquotes only wildcards, and so would find nothing.
const backslash = "\x00"

func forGlob(pattern string) string { return strings.ReplaceAll(pattern, `\\`, backslash) }

// fromGlob also drops the quoting that doublestar has left.
func fromGlob(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, `\`, ""), backslash, `\`)
}

type globEntry struct{ fs.DirEntry }

func (e globEntry) Name() string { return strings.ReplaceAll(e.DirEntry.Name(), `\`, backslash) }

// rootFS is the host's file system, keeping the first folder of the caller's
// own that it could not look into.
type rootFS struct{ closed error }

func (r *rootFS) Open(name string) (fs.File, error) { return os.Open("/" + fromGlob(name)) }

func (r *rootFS) Stat(name string) (fs.FileInfo, error) {
	name = "/" + fromGlob(name)
	info, err := os.Stat(name)
	r.note(name, err)
	return info, err
}

func (r *rootFS) ReadDir(name string) ([]fs.DirEntry, error) {
	name = "/" + fromGlob(name)
	entries, err := os.ReadDir(name)
	r.note(name, err)
	for i, entry := range entries {
		entries[i] = globEntry{entry}
	}
	return entries, err
}

func (r *rootFS) note(path string, err error) {
	if r.closed == nil {
		r.closed = Closed(path, err)
	}
}

// Closed takes the error of looking at path. It returns an error of its own if a
// folder that the caller, and so an app, could open again is in the way.
func Closed(path string, err error) error {
	if !errors.Is(err, fs.ErrPermission) {
		return nil
	}
	for _, err := os.Lstat(path); err != nil && path != filepath.Dir(path); _, err = os.Lstat(path) {
		path = filepath.Dir(path)
	}
	if callerMayChange(path) {
		return fmt.Errorf("the folder %q cannot be searched; make it readable", path)
	}
	return nil
}
