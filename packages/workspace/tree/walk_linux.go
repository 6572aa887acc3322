package tree

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// MaxPath is the length of the longest folder that is listed. No tool can open one of half that by its name.
const MaxPath = 2 * unix.PathMax

// Walker reads folders, with a goroutine for each processor. Nothing that an app does
// can make it fail: a folder that cannot be listed is marked [Node.Unread].
type Walker struct {
	// Earlier is the stat cache. What has not changed since keeps its digest, and a
	// folder that has not is not listed again.
	Earlier Snapshot
	// Skip, if set, picks folders that are not entered. They keep their earlier entries.
	Skip func(dir string) bool
	// Opener, if set, makes readable what an app has closed.
	Opener *Opener
	// Seen counts the entries so far.
	Seen atomic.Int64

	workers chan struct{}
}

// Walk reads some real paths, of which none lies in another.
func (w *Walker) Walk(roots ...string) Snapshot {
	s := Snapshot{Taken: time.Now().UnixNano()}
	w.workers = make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, root := range roots {
		var n Node
		e, err := Reach(root)
		if err == nil {
			earlier := w.Earlier.At(root)
			w.take(&n, e, filepath.Dir(root), &earlier)
			if n.IsDir() {
				w.enter(&n, e.Dir, root, &earlier)
			}
			e.Close()
		}
		n.Name = root
		s.Roots = append(s.Roots, n)
	}
	return s
}

// unchanged reports whether the earlier walk saw what is there now. A ctime is no finer
// than the kernel's tick, or on some file systems two seconds, so a change just before
// that walk could be followed by another with the same time.
func (w *Walker) unchanged(now Stat, earlier *Node) bool {
	tick := 20 * time.Millisecond
	if now.Ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now == earlier.Stat && now.Ctime < w.Earlier.Taken-int64(tick)
}

func (w *Walker) take(n *Node, e Entry, dir string, earlier *Node) {
	n.Name, n.Stat = e.Name, e.Stat
	if w.Opener != nil {
		n.Stat = w.Opener.open(e, dir)
	}
	if n.HasContent() && w.unchanged(n.Stat, earlier) {
		n.Digest, n.Kept = earlier.Digest, earlier.Kept
	}
}

func (w *Walker) enter(n *Node, parent int, path string, earlier *Node) {
	if w.Skip != nil && w.Skip(path) {
		n.Children, n.Unread = earlier.Children, !earlier.IsDir()
		return
	}
	fd, err := openPath(parent, n.Name, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		n.Unread = true
		return
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	n.Children, err = w.list(dir, n, earlier)
	if err != nil {
		n.Children, n.Unread = nil, true
		return
	}
	w.Seen.Add(int64(len(n.Children)))
	var entered sync.WaitGroup
	for i := range n.Children {
		child := &n.Children[i]
		if !child.IsDir() {
			continue
		}
		was, below := earlier.Child(child.Name), path+"/"+child.Name
		if len(below) > MaxPath {
			child.Unread = true
			continue
		}
		select {
		case w.workers <- struct{}{}:
			entered.Go(func() {
				w.enter(child, fd, below, &was)
				<-w.workers
			})
		default:
			w.enter(child, fd, below, &was)
		}
	}
	entered.Wait()
}

// list looks at each entry of a folder.
func (w *Walker) list(dir *os.File, n, earlier *Node) ([]Node, error) {
	known := earlier.Children
	if earlier.Unread || !w.unchanged(n.Stat, earlier) {
		names, err := dir.Readdirnames(-1)
		if err != nil {
			return nil, err
		}
		slices.Sort(names)
		known = make([]Node, len(names))
		for i, name := range names {
			known[i] = earlier.Child(name)
			known[i].Name = name
		}
	}
	children, fd := make([]Node, 0, len(known)), int(dir.Fd())
	for i := range known {
		e, err := Look(fd, known[i].Name)
		if err != nil {
			return nil, err
		} else if !e.Exists() {
			continue
		}
		children = children[:len(children)+1]
		w.take(&children[len(children)-1], e, dir.Name(), &known[i])
	}
	return children, nil
}
