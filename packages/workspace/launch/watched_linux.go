package launch

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// watched is the state of the files that match some patterns.
type watched struct {
	paths    hostpath.Resolver
	patterns []string
	files    map[string]version
}

// version changes with any change to a file: no process can set its ctime. The
// zero value stands for what could not be looked at, and never counts as unchanged.
type version struct {
	inode uint64
	size  int64
	ctime unix.Timespec
}

// lookAt looks at the files now.
func lookAt(paths hostpath.Resolver, patterns []string) watched {
	s := watched{paths: paths, patterns: patterns, files: map[string]version{}}
	for _, pattern := range patterns {
		matches, err := paths.Glob(pattern)
		if err != nil { // a folder was closed, which is a change worth hearing of
			s.files[paths.Expand(pattern)] = version{}
		}
		for _, match := range matches {
			var stat unix.Stat_t
			if unix.Stat(match, &stat) != nil && unix.Lstat(match, &stat) != nil {
				s.files[match] = version{} // its folder can be listed, but not searched
			} else if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
				s.files[match] = version{inode: stat.Ino, size: stat.Size, ctime: stat.Ctim}
			}
		}
	}
	return s
}

// changed returns the files that were made, changed or removed since.
func (s watched) changed() []string {
	now := lookAt(s.paths, s.patterns).files
	for path, was := range s.files {
		if is, exists := now[path]; exists && is == was && is != (version{}) {
			delete(now, path)
		} else {
			now[path] = is
		}
	}
	return slices.Sorted(maps.Keys(now))
}
