package fsdoor

import (
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// TempPrefix starts the names that a target may use for itself. No request can
// name one, and no listing shows one.
const TempPrefix = ".sharness-tmp-"

const (
	maxPathBytes = 4096
	maxNameBytes = 255
	maxDepth     = 64

	rowRoot    = "built-in: stay in the root"
	rowSecrets = "built-in: refuse_secrets"
)

// checkPath accepts only the one plain spelling of a path, which is what lets rows
// compare names. Nothing is cleaned or redirected.
func checkPath(path string) error {
	if strings.HasPrefix(path, "/") {
		return wire.Deny(rowRoot, "the path starts with /").WithHint("paths are relative to the door's root")
	}
	depth, longest := 0, 0
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == ".." || name == "." || name == "":
			return wire.Deny(rowRoot, `the path has an element that is "..", "." or empty`)
		case strings.HasPrefix(name, TempPrefix):
			return wire.Deny("built-in: reserved names", "names that start with %s are the door's own", TempPrefix)
		}
		depth, longest = depth+1, max(longest, len(name))
	}
	if len(path) > maxPathBytes || longest > maxNameBytes || depth > maxDepth {
		return wire.Reject(http.StatusBadRequest, "a path has at most %d bytes, %d elements and %d bytes in each", maxPathBytes, maxDepth, maxNameBytes)
	}
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return wire.Reject(http.StatusBadRequest, "a path is UTF-8 without control characters")
	}
	if kind := secrets.Find([]byte(path)); kind != "" {
		return wire.Deny(rowSecrets, "the path holds a secret: %s", kind)
	}
	return nil
}

// admit decides what can be decided from a request's path.
func (s *service) admit(r *door.Request) (rows.Match, error) {
	if err := checkPath(r.Path); err != nil {
		return rows.Match{}, err
	}
	return s.rows.Admit(r.Subject, r.Op, r.Resource)
}

// screen refuses every secret, in the name of a row that does so if there is one.
func screen(m rows.Match, size int64, secret string) error {
	if err := m.Screen(size, secret); err != nil || secret == "" {
		return err
	}
	return wire.Deny(rowSecrets, "the content holds a secret: %s", secret)
}

// hide returns rows that keep callers away from those of the node's own paths that lie beneath its root.
func hide(root string, private []string) (rows []policy.Row) {
	for _, p := range private {
		if rel, err := filepath.Rel(root, p); err == nil && filepath.IsLocal(rel) {
			rows = append(rows, policy.Row{Resource: path.Join("/", filepath.ToSlash(rel)), Op: policy.OpAny, Where: &policy.Where{Never: true}})
		}
	}
	return rows
}
