package sandbox

import (
	"encoding/binary"
	"errors"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func identify(p string) (_ fileIdentity, found bool) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, p, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &stat)
	return fileIdentity{stat.Dev_major, stat.Dev_minor, stat.Ino, stat.Btime.Sec, stat.Btime.Nsec}, err == nil
}

// How often every mount point is looked at: inotify misses what another machine does to a
// network's file system, and a user has only so many instances of it.
const (
	lookWithEvents    = time.Second
	lookWithoutEvents = 20 * time.Millisecond
)

// WatchMountPoints calls lost with each mount point that is lost, each time that it looks, until lost returns
// false or stop is called. If one is lost already, it does so before it returns.
func WatchMountPoints(points []MountPoint, lost func(MountPoint) (goOn bool)) (stop func()) {
	if len(points) == 0 {
		return func() {}
	}
	w := &mountWatch{points: points, lost: lost, gone: map[string]bool{}, wake: make(chan struct{}, 1), every: lookWithEvents}
	done, ended := make(chan struct{}), make(chan struct{})
	goOn := w.look()
	go func() {
		defer close(ended)
		for goOn {
			select {
			case <-done:
				return
			case <-w.wake:
			case <-time.After(w.every):
			}
			goOn = w.look()
		}
	}()
	return func() {
		close(done)
		<-ended
		if w.events != nil {
			go w.events.Close() // the kernel takes some 10 ms over it
		}
	}
}

type mountWatch struct {
	points []MountPoint
	lost   func(MountPoint) bool
	// gone has the paths at which nothing was found once. The same file back there may have no mask.
	gone   map[string]bool
	events *os.File
	fd     int // of events
	wake   chan struct{}
	every  time.Duration
}

func (w *mountWatch) look() (goOn bool) {
	if !w.reportLost() {
		return false
	}
	w.watchFolders()
	return w.reportLost() // for what changed before its folder was watched
}

func (w *mountWatch) reportLost() (goOn bool) {
	for _, c := range w.points {
		switch file, found := identify(c.Path); {
		case !found && c.Hides:
			w.gone[c.Path] = true
		case file != c.file || w.gone[c.Path]:
			if !w.lost(c) {
				return false
			}
		}
	}
	return true
}

// watchFolders asks for the events of each folder on the way to a mount point, again if it is a new one.
// It leaves /etc to the clock: nearly every launch hides something there, and would wait for
// inotify at its exit.
func (w *mountWatch) watchFolders() {
	names, folders := map[string]bool{}, map[string]bool{}
	for _, c := range w.points {
		for p := c.Path; p != path.Dir(p) && !policy.Within(c.Path, "/etc"); p = path.Dir(p) {
			names[path.Base(p)], folders[path.Dir(p)] = true, true
		}
	}
	if len(folders) > 0 && w.events == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			w.every = lookWithoutEvents
			return
		}
		w.fd, w.events = fd, os.NewFile(uintptr(fd), "inotify")
		go w.read(names)
	}
	for folder := range folders {
		if _, err := unix.InotifyAddWatch(w.fd, folder, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_ONLYDIR); err != nil && !errors.Is(err, unix.ENOENT) {
			w.every = lookWithoutEvents
		}
	}
}

// read wakes the watch at each event about one of the names, or about none, as when the queue overflows.
func (w *mountWatch) read(names map[string]bool) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := w.events.Read(buffer)
		if err != nil {
			return
		}
		for rest := buffer[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[unix.SizeofInotifyEvent-4:]))
			name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
			rest = rest[end:]
			if name == "" || names[name] {
				select {
				case w.wake <- struct{}{}:
				default:
				}
			}
		}
	}
}
