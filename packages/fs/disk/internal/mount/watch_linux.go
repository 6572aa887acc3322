package mount

import (
	"bytes"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// maxWatched folders are enough for those that git uses in every command.
	maxWatched = 128

	renames = unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	listing = unix.IN_CREATE | renames
)

// watcher learns of changes in real folders. Inotify has queued an event by the time
// that the call which caused it returns, so after a drain nothing earlier is unknown.
type watcher struct {
	fd      int
	root    Folder
	folders map[int32]string
	watches map[string]int32
	buffer  [4096]byte
}

// change is news of one path.
type change struct {
	path string
	// renamed says that it may lead to another file, or to none.
	renamed bool
	// lost says that this folder, and those beneath it, are no longer watched.
	lost bool
}

// newWatcher returns nil if the user has no inotify instance left, or root could change unseen.
func newWatcher(root Folder) *watcher {
	if root.At(".", local) != nil {
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, root: root, folders: map[int32]string{}, watches: map[string]int32{}}
}

// local accepts the file systems that only this kernel changes.
func local(fd int) error {
	const zfs = 0x2fc12fc1
	var stat unix.Statfs_t
	if err := unix.Fstatfs(fd, &stat); err != nil {
		return err
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, zfs, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return nil
	}
	return unix.ENOTSUP
}

// covers reports whether a folder has been watched since before this call. If not, it
// tries to be by the next. The folders above are watched too, since they tell of its removal.
func (w *watcher) covers(folder string) bool {
	if _, ok := w.watches[folder]; ok {
		return true
	}
	w.add(folder)
	return false
}

func (w *watcher) add(folder string) bool {
	if _, ok := w.watches[folder]; ok {
		return true
	} else if len(w.watches) >= maxWatched || folder != "." && !w.add(path.Dir(folder)) {
		return false
	}
	return nil == w.root.At(folder, func(fd int) error {
		if err := local(fd); err != nil {
			return err
		}
		const events = listing | unix.IN_MODIFY | unix.IN_ATTRIB
		watch, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(fd), events|unix.IN_ONLYDIR|unix.IN_MASK_CREATE)
		if err == nil {
			w.folders[int32(watch)], w.watches[folder] = folder, int32(watch)
		}
		return err
	})
}

// drain tells of all that has changed since the last one.
func (w *watcher) drain(tell func(change)) {
	for {
		n, _ := unix.Read(w.fd, w.buffer[:]) // fails if there is nothing
		for rest := w.buffer[:max(n, 0)]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + order.Uint32(rest[12:])
			w.event(int32(order.Uint32(rest)), order.Uint32(rest[4:]), string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")), tell)
			rest = rest[end:]
		}
		if n <= len(w.buffer)-2*(unix.SizeofInotifyEvent+unix.NAME_MAX) { // another would have fitted
			return
		}
	}
}

func (w *watcher) event(watch int32, mask uint32, name string, tell func(change)) {
	folder, known := w.folders[watch]
	if mask&unix.IN_Q_OVERFLOW != 0 {
		folder = "."
	} else if !known {
		return
	}
	if mask&listing != 0 {
		tell(change{path: folder})
	}
	p := path.Join(folder, name)
	_, watched := w.watches[p]
	lost := watched && mask&(renames|unix.IN_IGNORED|unix.IN_Q_OVERFLOW) != 0
	if lost {
		w.remove(p)
	}
	tell(change{p, mask&listing != 0, lost})
}

func (w *watcher) remove(top string) {
	for folder, watch := range w.watches {
		if within(folder, top) {
			_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // fails if the folder is gone
			delete(w.watches, folder)
			delete(w.folders, watch)
		}
	}
}

func within(p, top string) bool { return top == "." || policy.Within(p, top) }
