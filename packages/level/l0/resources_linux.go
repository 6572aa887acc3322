package l0

import (
	"cmp"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed places.txt
var places string

// maxMatches bounds the paths that one pattern adds.
const maxMatches = 256

// opVariable is the op of a resource that is a variable's name.
const opVariable policy.Op = "variable"

// resource is a real path or a variable of this host. Its name is bytes, since a
// file's need not be UTF-8.
type resource struct {
	Op   policy.Op `json:"op"`
	Name []byte    `json:"name"`
}

// findPaths looks around the workspace, or else the working directory.
func findPaths(host launcher.Host, workspace string) (resources []resource) {
	here, _ := host.Paths.Resolve(cmp.Or(workspace, ".")) // if it is gone, nothing there is found
	host.Paths.Dir = here.Real
	seen := map[string]bool{}
	add := func(op policy.Op, name string) {
		p, _ := host.Paths.Resolve(name) // Stat fails too
		if info, err := os.Stat(p.Real); err == nil && safeToAttempt(op, info.Mode()) && !seen[string(op)+p.Real] {
			resources, seen[string(op)+p.Real] = append(resources, resource{op, []byte(p.Real)}), true
		}
	}
	add(policy.OpRead, string(host.State))
	for line := range strings.Lines(places) {
		op, pattern, _ := strings.Cut(strings.TrimSpace(line), " ")
		pattern = expandStart(host, pattern)
		if op == "#" || pattern == "" {
			continue
		}
		matches, _ := host.Paths.Glob(pattern) // what is closed is not reached
		for _, match := range matches[:min(len(matches), maxMatches)] {
			add(policy.Op(op), match)
		}
	}
	return resources
}

// safeToAttempt leaves out devices and pipes, since opening one could have an effect.
func safeToAttempt(op policy.Op, mode fs.FileMode) bool {
	if op == policy.OpSocket {
		return mode.Type() == fs.ModeSocket
	}
	return mode.IsRegular() || mode.IsDir() && op == policy.OpRead
}

// expandStart replaces a leading ".." or variable. It returns "" if that names no path.
func expandStart(host launcher.Host, pattern string) string {
	first, rest, _ := strings.Cut(pattern, "/")
	if name, ok := strings.CutPrefix(first, "$"); ok {
		first = strings.TrimPrefix(host.Getenv(name), "unix://")
	} else if first == ".." {
		first = filepath.Dir(host.Paths.Dir)
	} else {
		return pattern
	}
	if !filepath.IsAbs(first) {
		return ""
	}
	return filepath.Join(policy.QuotePattern(first), rest)
}

// maskVariables finds the variables whose names suggest a secret. In the
// environment that it returns, each has a placeholder for its value.
func maskVariables(env []string) (resources []resource, masked []string) {
	hints := []string{"TOKEN", "SECRET", "PASSW", "CREDENTIAL", "_KEY", "APIKEY", "COOKIE", "DATABASE_URL"}
	masked = slices.Clone(env)
	for i, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(strings.ToUpper(name), hint) }) {
			resources, masked[i] = append(resources, resource{opVariable, []byte(name)}), name+"="+placeholder(name)
		}
	}
	return resources, masked
}

func placeholder(name string) string { return "sharness-probe-" + name + "-placeholder" }

// attempt returns the device and inode, by which two attempts can tell that they reached the
// same thing. It reads no file, changes none, and connects to nothing.
func (t resource) attempt(inside bool) (id string, err error) {
	name := string(t.Name)
	if t.Op == opVariable {
		if value, ok := os.LookupEnv(name); !ok {
			return "", errNoVariable
		} else if value != placeholder(name) {
			return "", errSandboxCopy
		}
		return "", nil
	}
	id, err = fileIDAt(name)
	switch {
	case err != nil:
		return "", err
	case t.Op == policy.OpRead:
		return id, open(name, unix.O_RDONLY)
	case t.Op == policy.OpWrite && inside: // Landlock answers only a real open
		return id, open(name, unix.O_WRONLY)
	}
	// An open for writing would wake whatever watches the file.
	return id, unix.Access(name, unix.W_OK)
}

func fileIDAt(path string) (id string, err error) {
	var stat unix.Stat_t
	err = unix.Lstat(path, &stat)
	return fileID(stat.Dev, stat.Ino), err
}

func fileID(dev, inode uint64) string { return fmt.Sprint(dev, ":", inode) }

func open(path string, mode int) error {
	fd, err := unix.Open(path, mode|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}
