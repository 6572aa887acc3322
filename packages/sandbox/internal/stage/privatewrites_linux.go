package stage

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

const (
	maxWrites = 100
	// maxEntries bounds the search of one folder for a change. A larger one counts as changed.
	maxEntries = 2000
)

// toolFolders match what tools make for themselves in a home or in /tmp.
var toolFolders = []string{".*", "go", "sdk", "snap", "R", "perl5", "texmf", "nltk_data", "scikit_learn_data", "claude-[0-9]*", "hsperfdata_*", "tmux-[0-9]*"}

// writeFinder finds what the command has written in the spec's private folders.
type writeFinder struct {
	spec *spec.Spec
	// since is on the clock that stamps files, which lags the precise one by up to a tick.
	since unix.Timespec
	// own has the paths that the sandbox made.
	own map[string]bool
}

// newWriteFinder is called just before the command starts.
func newWriteFinder(s *spec.Spec) *writeFinder {
	f := &writeFinder{spec: s, own: map[string]bool{s.HomeAt: true}}
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &f.since) // without it, all counts as new
	for _, m := range s.Mounts {
		f.own[m.Path] = true
	}
	for _, file := range s.HomeFiles {
		f.own[s.HomeAt+file.Path[1:]] = true
	}
	return f
}

// find is called when every process of the command has ended.
func (f *writeFinder) find() (writes []string) {
	for _, link := range f.spec.HomeLinks { // an app may have put something else in a link's place
		_, err := os.Readlink(f.spec.HomeAt + "/" + link.Name)
		f.own[f.spec.HomeAt+"/"+link.Name] = err == nil
	}
	for _, dir := range f.spec.Private {
		sharedWithTools := f.own[dir]
		for _, p := range f.entries(dir) {
			isTools := func(pattern string) bool {
				matched, _ := path.Match(pattern, path.Base(p)) // the patterns are well-formed
				return matched
			}
			if len(writes) == maxWrites || slices.Contains(f.spec.Private, p) || sharedWithTools && slices.ContainsFunc(toolFolders, isTools) {
				continue
			}
			if left := maxEntries; f.changed(p, &left) {
				writes = append(writes, f.descend(p))
			}
		}
	}
	return writes
}

// entries returns the paths in a folder, but for the sandbox's own. It follows no link at dir.
func (f *writeFinder) entries(dir string) (paths []string) {
	for _, entry := range hostfs.List(dir) {
		if p := dir + "/" + entry.Name(); !f.own[p] && entry.Name() != beneath.SealName && !f.leadsToRealHome(p) {
			paths = append(paths, p)
		}
	}
	return paths
}

// leadsToRealHome reports whether p, in a private home that is not mounted over the real one, is a link
// to the same name there. Each session that shares the home makes such links for its grants.
func (f *writeFinder) leadsToRealHome(p string) bool {
	if f.spec.HomeAt == f.spec.Home {
		return false
	}
	name, inHome := strings.CutPrefix(p, f.spec.HomeAt+"/")
	target, err := os.Readlink(p)
	return inHome && err == nil && target == path.Join(f.spec.Home, name)
}

// changed reports whether a file at p or beneath it is new, changed or moved. Folders do not
// count by themselves, since mount points are made in them.
func (f *writeFinder) changed(p string, left *int) bool {
	var stat unix.Stat_t
	*left--
	if *left < 0 || unix.Lstat(p, &stat) != nil {
		return *left < 0
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return stat.Ctim.Nano() >= f.since.Nano()
	}
	entries := f.entries(p)
	// A folder that is moved keeps the times of its files, and its own mtime.
	moved := stat.Ctim.Nano() >= f.since.Nano() && stat.Mtim.Nano() < f.since.Nano() && len(entries) > 0
	return moved || slices.ContainsFunc(entries, func(entry string) bool { return f.changed(entry, left) })
}

// descend goes down from p for as long as a folder has only one entry.
func (f *writeFinder) descend(p string) string {
	for entries := f.entries(p); len(entries) == 1; entries = f.entries(p) {
		p = entries[0]
	}
	return p
}
