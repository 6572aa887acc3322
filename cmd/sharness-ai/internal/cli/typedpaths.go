package cli

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// absolute returns a typed path as a document has it. A "~" that the shell left
// alone stays symbolic.
func absolute(paths hostpath.Resolver, typed string) string {
	switch clean := filepath.Clean(typed); {
	case filepath.IsAbs(clean), policy.Within(typed, "~") && policy.Within(clean, "~"):
		return clean
	case policy.Within(clean, ".."): // the kernel's "..", not the shell's
		dir, _ := paths.Resolve(".") // a fault shows when the result is resolved
		return filepath.Join(dir.Real, clean)
	default:
		return filepath.Join(paths.Dir, clean)
	}
}

// pattern anchors a relative glob at the working directory if that leads into
// the workspace, and otherwise at the workspace. The names of those two folders
// are never patterns, even where the glob spells them out.
func pattern(paths hostpath.Resolver, workspace, glob string) string {
	if clean := filepath.Clean(glob); filepath.IsAbs(glob) || policy.Within(glob, "~") && policy.Within(clean, "~") {
		literal := 0
		for _, folder := range []string{paths.Dir, workspace} {
			if policy.Within(clean, folder) {
				literal = max(literal, len(folder))
			}
		}
		return policy.QuotePattern(clean[:literal]) + clean[literal:]
	}
	dir, _ := paths.Resolve(".") // if it is gone, the workspace is the anchor
	if policy.Within(filepath.Join(dir.Real, glob), workspace) || strings.HasPrefix(glob, "../") {
		return filepath.Join(policy.QuotePattern(dir.Real), glob)
	}
	return filepath.Join(policy.QuotePattern(workspace), glob)
}

func pathError(what, typed string, err error) error {
	if hostpath.Missing(err) {
		return fmt.Errorf("%s %q does not exist", what, typed)
	}
	return fmt.Errorf("%s %q cannot be used: %w", what, typed, err)
}

// typedFiles is [frontend.Files] on this host.
type typedFiles struct {
	paths hostpath.Resolver
	read  *inputFiles
}

func (t typedFiles) Absolute(typed string) string { return absolute(t.paths, typed) }

func (t typedFiles) Existing(flag, typed string) (string, fs.FileMode, error) {
	p, err := t.paths.Resolve(t.Absolute(typed))
	if err != nil {
		return "", 0, pathError(flag, typed, err)
	}
	return p.Real, p.Mode, nil
}

func (t typedFiles) Read(kind policy.InputKind, typed string) (policy.Input, error) {
	return t.read.add(kind, expandHome(t.paths, typed))
}
