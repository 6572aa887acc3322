// Package hostpath turns a document's paths into this host's real ones, and
// tells which symbolic links on the way an app could have made.
package hostpath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// maxLinks is the kernel's own limit on the links in one path.
const maxLinks = 40

// Resolver knows where "~" and "." are, and where apps have written.
type Resolver struct {
	// Home and Dir are absolute. They may contain links.
	Home, Dir string
	// Written reports whether an app has ever been given this very folder to
	// write in. It may be nil.
	Written func(dir string) bool
	// InWorkspace has the paths and patterns whose "." stands for Workspace as well as for Dir.
	InWorkspace []string
	Workspace   string

	seen func(path string) entry // nil unless it remembers
}

// entry is what is at a path: its mode, and if it is a link its target.
type entry struct {
	mode   fs.FileMode
	target string
	err    error
}

// remember keeps the answer to each question, for any number of goroutines.
func remember[T entry | bool](ask func(string) T) func(string) T {
	var mu sync.Mutex
	answers := map[string]T{}
	return func(question string) T {
		mu.Lock()
		defer mu.Unlock()
		if _, asked := answers[question]; !asked {
			answers[question] = ask(question)
		}
		return answers[question]
	}
}

// Remembering returns a resolver that looks at each path once, for resolving many paths at one moment.
func (r Resolver) Remembering() Resolver {
	r.seen = remember(lookAt)
	if r.Written != nil {
		r.Written = remember(r.Written)
	}
	return r
}

func (r Resolver) look(path string) entry {
	if r.seen != nil {
		return r.seen(path)
	}
	return lookAt(path)
}

func lookAt(path string) (e entry) {
	var info fs.FileInfo
	info, e.err = os.Lstat(path)
	if e.err == nil {
		e.mode = info.Mode()
		if e.mode.Type() == fs.ModeSymlink {
			e.target, e.err = os.Readlink(path)
		}
	}
	return e
}

// Path is a path without links.
type Path struct {
	Real string
	Mode fs.FileMode
	// Links were followed to get there, in order.
	Links []Link
}

// Link is a symbolic link. At is a real path.
type Link struct{ At, Target string }

// LinkError is a link that is not followed, because an app could have made it.
type LinkError struct{ Link }

func (e *LinkError) Error() string {
	return fmt.Sprintf("%q is a symbolic link in a folder that a contained app can write, or once could; if you mean its target, %q, name that instead", e.At, e.Target)
}

// Expand replaces a leading "~" or ".".
func (r Resolver) Expand(path string) string {
	switch anchor, rest, _ := strings.Cut(path, "/"); anchor {
	case "~":
		return filepath.Join(r.Home, rest)
	case ".":
		return filepath.Join(r.Dir, rest)
	}
	return path
}

// Meanings returns a document's path, and what else it stands for.
func (r Resolver) Meanings(path string) []string {
	if slices.Contains(r.InWorkspace, path) {
		return []string{path, r.Workspace + path[1:]}
	}
	return []string{path}
}

// Resolve expands path and follows its links. If the path does not exist, Real
// is where it would be. A link that an app could have made gives a [*LinkError],
// and the result is still filled in.
func (r Resolver) Resolve(path string) (Path, error) {
	p, err := r.follow(r.Expand(path))
	for _, link := range p.Links {
		if r.Tainted(link.At) {
			return p, &LinkError{link}
		}
	}
	return p, err
}

// Tainted reports whether an app could have made what is at a real path.
func (r Resolver) Tainted(path string) bool {
	if r.Written == nil {
		return false
	}
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		if r.Written(at) {
			return callerMayChange(filepath.Dir(path)) || callerMayChange(path)
		}
	}
	return false
}

// Missing reports whether err says that a path is not there.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func (r Resolver) follow(path string) (Path, error) {
	p := Path{Real: "/", Mode: fs.ModeDir}
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" {
			continue
		}
		next := filepath.Join(p.Real, name)
		e := r.look(next)
		if e.err != nil {
			p.Real, p.Mode = filepath.Join(next, rest), 0
			return p, e.err
		}
		if e.mode.Type() != fs.ModeSymlink {
			p.Real, p.Mode = next, e.mode
			continue
		}
		if len(p.Links) == maxLinks {
			return p, &fs.PathError{Op: "follow", Path: path, Err: syscall.ELOOP}
		}
		p.Links = append(p.Links, Link{At: next, Target: e.target})
		rest = e.target + "/" + rest
		if filepath.IsAbs(e.target) {
			p.Real = "/"
		}
	}
	return p, nil
}
