package inputs

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// What stands for the digest of a name that has no text.
const (
	absent     policy.Hash = "absent"
	unreadable policy.Hash = "unreadable"
)

// resolve follows every link, whoever made it. If the file is missing, the result is where it would be.
func resolve(name string) hostpath.Path {
	p, _ := hostpath.Resolver{}.Resolve(name)
	return p
}

// names returns what a file is remembered under: its name as given, and that name
// after each link is followed, since an app may replace any part of one. A name
// such as /dev/stdin, which means another file to each process, is left out.
func (g Guard) names(path string) []string {
	if !filepath.IsAbs(path) {
		path = g.Paths.Dir + string(filepath.Separator) + path
	}
	p := resolve(path)
	name := filepath.Clean(path)
	names := []string{name}
	if strings.Contains(path, "/../") { // a link put before the dots would lead away from the clean name
		names = append(names, path)
	}
	for _, link := range p.Links {
		if rest, found := strings.CutPrefix(name, link.At); found && filepath.IsAbs(link.Target) {
			name = filepath.Join(link.Target, rest)
		} else if found {
			name = filepath.Join(filepath.Dir(link.At), link.Target, rest)
		}
		names = append(names, name)
	}
	return slices.DeleteFunc(slices.Compact(append(names, p.Real)), func(name string) bool {
		return resolve(name).Real != p.Real || isPerProcess(name)
	})
}

// isPerProcess goes by the name alone, since an app can make any link lead through /proc.
func isPerProcess(name string) bool {
	name = filepath.Clean(name)
	return policy.Within(name, "/proc") || policy.Within(name, "/dev/fd") || name == "/dev/stdin"
}

func passesThrough(p hostpath.Path, folder string) bool {
	return policy.Within(p.Real, folder) || slices.ContainsFunc(p.Links, func(link hostpath.Link) bool { return policy.Within(link.At, folder) })
}

// within reports whether writing beneath these real paths can change what a name leads to.
func within(name string, writable []string) bool {
	p := resolve(name)
	return slices.ContainsFunc(writable, func(folder string) bool { return passesThrough(p, folder) })
}

// gone reports whether a name can be forgotten. One in a folder that apps work in is
// kept while the folder lasts: the file may be on another branch, and an app could make it.
func (g Guard) gone(name string) bool {
	if _, err := os.Lstat(name); !hostpath.Missing(err) {
		return false
	}
	_, err := os.Lstat(filepath.Dir(name))
	return hostpath.Missing(err) || !g.Paths.Tainted(resolve(name).Real)
}

func digestAt(name string) policy.Hash {
	if info, err := os.Stat(name); hostpath.Missing(err) {
		return absent
	} else if err != nil || !info.Mode().IsRegular() {
		return unreadable
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // an app may have put a FIFO there since
	if err != nil {
		return unreadable
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return unreadable
	}
	data, err := io.ReadAll(io.LimitReader(file, policy.MaxInputBytes+1))
	if err != nil {
		return unreadable
	}
	return policy.Input{Data: data}.Digest()
}
