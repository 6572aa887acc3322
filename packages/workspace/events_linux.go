package workspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	newNames = unix.IN_CREATE | unix.IN_MOVED_TO
	anyWrite = newNames | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_DELETE | unix.IN_MOVE_SELF
	// pollEvery is how often git's files are checked when inotify's limits are reached.
	pollEvery = 100 * time.Millisecond
	// maxNearby bounds the folders at the top of a root that are watched for a new repository.
	maxNearby = 500
)

// gitFolderEntries are what is looked at in a folder that gains a HEAD.
var gitFolderEntries = []string{"HEAD", "objects", "refs", "commondir", "config", "config.worktree", "hooks", "index"}

// events tells when the watched paths are worth another look, by inotify.
type events struct {
	roots   []string
	changed chan struct{}
	stopped chan struct{}

	mu sync.Mutex // guards the rest
	// inotify is nil until the first watch, and fd is its number.
	inotify *os.File
	fd      int
	// polls says that something could not be watched.
	polls   bool
	folders map[int32]string // by watch descriptor
	// watched has the paths to look at, and ancestors the folders that lead to them.
	watched, ancestors map[string]bool
}

func newEvents(roots []string) *events {
	return &events{
		roots: roots, changed: make(chan struct{}, 1), stopped: make(chan struct{}),
		folders: map[int32]string{}, watched: map[string]bool{}, ancestors: map[string]bool{},
	}
}

// wait returns true at the next change, or after pause unless that is 0.
func (e *events) wait(pause time.Duration) (more bool) {
	e.mu.Lock()
	if e.polls && pause == 0 {
		pause = pollEvery
	}
	e.mu.Unlock()
	var over <-chan time.Time
	if pause > 0 {
		over = time.After(pause)
	}
	select {
	case <-e.changed:
	case <-over:
	case <-e.stopped:
	}
	select {
	case <-e.stopped:
		e.close()
		return false
	default:
		return true
	}
}

func (e *events) wake() {
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

func (e *events) stop() { close(e.stopped) }

// close runs in the background, since close(2) of an inotify descriptor takes some 10 ms.
func (e *events) close() {
	if e.inotify != nil {
		go e.inotify.Close()
	}
}

func (e *events) paths() map[string]bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.watched)
}

// isBulk picks the large folders of a git folder, in which git obeys nothing unless something points there.
func (e *events) isBulk(dir string) bool {
	parent, name := path.Split(dir)
	isLarge := strings.HasSuffix(parent, "/objects/") && (len(name) == 2 || name == "pack") || name == "rr-cache"
	return isLarge && !e.ancestors[dir] && !e.watched[dir]
}

func (e *events) skips(dir string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.isBulk(dir)
}

// watch adds paths, with all that a snapshot has in them. It reports whether anything is newly watched.
func (e *events) watch(paths []string, now tree.Snapshot) (grew bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := len(e.folders) + len(e.watched)
	if e.inotify == nil && !e.polls {
		e.open(now)
	}
	for _, at := range paths {
		e.watched[at] = true
	}
	for at := range e.watched {
		for dir := path.Dir(at); now.Covers(dir); dir = path.Dir(dir) {
			e.ancestors[dir] = true
		}
		if !within(path.Dir(at), e.watched) {
			e.addAll(at, now.At(at))
		}
	}
	for dir := range e.ancestors {
		e.add(dir, newNames)
	}
	return len(e.folders)+len(e.watched) > before
}

func (e *events) open(now tree.Snapshot) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	e.polls = err != nil
	if err == nil {
		e.fd, e.inotify = fd, os.NewFile(uintptr(fd), "inotify")
		go e.read()
	}
	for _, root := range e.roots {
		e.ancestors[root], e.watched[root+"/.git"] = true, true
		e.addNearby(root)
		entries, _ := os.ReadDir(root) // the end of the run finds the rest
		for _, entry := range entries {
			if entry.IsDir() {
				e.addNearby(root + "/" + entry.Name())
			}
		}
	}
}

// addNearby watches a folder at the top of a root, where editors look for repositories.
func (e *events) addNearby(dir string) (hasGit bool) {
	if len(e.folders) < maxNearby {
		e.add(dir, newNames)
	}
	for _, name := range []string{".git", "HEAD"} {
		if _, err := os.Lstat(dir + "/" + name); err == nil {
			hasGit = e.watchNewRepository(dir, name)
		}
	}
	return hasGit
}

// watchNewRepository watches what a name in a folder could make a repository of, and reports whether there is any such thing.
func (e *events) watchNewRepository(dir, name string) bool {
	if strings.EqualFold(name, ".git") {
		e.watched[dir+"/"+name] = true
		return true
	} else if name != "HEAD" {
		return false
	}
	for _, name := range gitFolderEntries {
		e.watched[dir+"/"+name] = true
	}
	return true
}

// addAll also watches the files that git obeys, since inotify does not tell a folder of a write through a hard link elsewhere.
func (e *events) addAll(at string, n tree.Node) {
	if n.Exists() {
		e.add(at, anyWrite)
	}
	n.Visit(at, func(dir string, n *tree.Node) bool {
		name := dir + "/" + n.Name
		wanted := n.IsDir() && !e.isBulk(name)
		if wanted || n.IsFile() && autorun.MattersToGit(name) {
			e.add(name, anyWrite)
		}
		return wanted
	})
}

func (e *events) add(at string, mask uint32) {
	if e.inotify == nil {
		return
	}
	wd, err := unix.InotifyAddWatch(e.fd, at, mask|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
	if err == nil {
		e.folders[int32(wd)] = at
	} else if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
		e.polls = true
	}
}

func (e *events) read() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := e.inotify.Read(buffer)
		if err != nil {
			return
		}
		e.mu.Lock()
		for rest := buffer[:n]; len(rest) > 0; { // each is a struct inotify_event
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name, _, _ := bytes.Cut(rest[unix.SizeofInotifyEvent:end], []byte{0})
			if e.matters(int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:]), string(name)) {
				e.wake()
			}
			rest = rest[end:]
		}
		e.mu.Unlock()
	}
}

func (e *events) matters(wd int32, mask uint32, name string) bool {
	dir := e.folders[wd]
	at, isDir := path.Join(dir, name), mask&unix.IN_ISDIR != 0
	select {
	case <-e.stopped:
		return false
	default:
	}
	switch {
	case mask&unix.IN_IGNORED != 0:
		delete(e.folders, wd)
		return false
	case mask&unix.IN_Q_OVERFLOW != 0, e.watched[at], e.ancestors[at]:
		return true
	case within(at, e.watched):
		isNew := mask&newNames != 0
		return name == "locked" || isDir && !e.isBulk(at) || autorun.MattersToGit(at) || isNew && tree.StatOf(at).IsLink()
	}
	return e.watchNewRepository(dir, name) || isDir && slices.Contains(e.roots, dir) && e.addNearby(at)
}
