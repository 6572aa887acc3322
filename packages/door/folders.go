package door

import (
	"os"
	"path"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// sessionDir makes the folder of a node that serves alone: the one given, a new one
// where `log` and `approve` look, or failing that a temporary one.
func sessionDir(given, state, name string) (dir string, err error) {
	if given != "" {
		dir, err = given, os.MkdirAll(given, 0o700)
	} else if dir = filepath.Join(state, "sessions", name); state == "" || os.MkdirAll(dir, 0o700) != nil {
		dir, err = os.MkdirTemp("", "sharness-ai-")
	}
	if err != nil {
		return "", err
	}
	return realPath(dir)
}

func realPath(p string) (string, error) {
	p, err := filepath.Abs(p)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(p)
}

// hide returns rows that keep a door's callers away from those of its own paths that
// lie beneath its root: its keys, log and approval socket, and its next policy.
func hide(root string, own ...string) []policy.Row {
	var rows []policy.Row
	for _, p := range own {
		if p == "" {
			continue
		}
		if resolved, err := realPath(p); err == nil {
			p = resolved
		}
		if rel, err := filepath.Rel(root, p); err == nil && filepath.IsLocal(rel) {
			rows = append(rows, policy.Row{Resource: path.Join("/", filepath.ToSlash(rel)), Op: policy.OpAny, Where: &policy.Where{Never: true}})
		}
	}
	return rows
}
