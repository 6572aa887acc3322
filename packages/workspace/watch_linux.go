package workspace

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	// quietTime is how long a file must have been left alone before it is put back. An installer
	// writes in several steps, and git does not wait for the lock on its settings.
	quietTime = 20 * time.Millisecond
	// maxPostpone is how long a writer, or a lock, can put that off.
	maxPostpone = 250 * time.Millisecond
	// An app is stopped if a file has not been put back by giveUp, or if it plants
	// one thing more than maxReturns times in a minute, or maxHeld things in all.
	holdTimeout = 5 * time.Second
	maxRepeats  = 20
	maxHeld     = 1000
)

// watcher holds git's part while the app runs.
type watcher struct {
	run *Run
	// inside is where the sandbox shows [Run.Inside].
	inside  string
	stopApp func(error)
	events  *events
	ended   chan struct{}

	// now is the checkpoint, but for the watched paths.
	now tree.Snapshot
	// since has when each path that waits to be put back was first found.
	since map[string]time.Time
	// repeats has the times at which each thing was held, within the last minute.
	repeats map[string][]time.Time
	// shown has what is in [Run.Inside].
	shown map[string]string
}

// Watch holds what git would obey, from now until the run ends. inside is where the sandbox
// shows [Run.Inside]. halt must end the app, and is given the reason.
func (r *Run) Watch(inside string, halt func(error)) {
	if r.Host.IgnoreGit {
		return
	}
	r.watcher = &watcher{
		run: r, inside: inside, stopApp: halt, events: newEvents(r.Roots), ended: make(chan struct{}),
		now: r.before, since: map[string]time.Time{}, repeats: map[string][]time.Time{}, shown: map[string]string{},
	}
	go r.watcher.loop()
}

func (w *watcher) loop() {
	defer close(w.ended)
	// Nothing would be put back sooner, so a command that ends at once needs no watches.
	for more := w.events.wait(quietTime); more; {
		if err := w.check(); err != nil {
			w.stopApp(fmt.Errorf("the command was stopped, because %w", err))
			return
		}
		pause := time.Duration(0)
		if len(w.since) > 0 {
			pause = quietTime / 4
		}
		more = w.events.wait(pause)
	}
}

func (w *watcher) stop() {
	if w != nil {
		w.events.stop()
		<-w.ended
	}
}

// check walks the watched paths, and holds what it finds there.
func (w *watcher) check() error {
	overdue := time.AfterFunc(2*holdTimeout, func() {
		w.stopApp(errors.New("the command was stopped, because it gave git's folders more than can be checked in time; --unguarded-git allows that"))
	})
	defer overdue.Stop()
	r, gitFolders := w.run, w.walk()
	r.lockNewWorktrees(w.now, gitFolders)
	r.followRepositories(w.now)
	r.dropSuperseded(w.now)
	found := r.find(w.now, autorun.FindInGit)
	since, last := map[string]time.Time{}, r.lastHeld()
	var pending, due []Held
	for _, f := range found {
		earlier := last[f.Path]
		if !f.Urgent && (!earlier.Disarmed || r.isRewrite(autorun.Finding{Path: f.Path, Old: earlier.Left}, w.now.At(f.Path))) {
			continue
		}
		since[f.Path] = time.Now()
		if first, ok := w.since[f.Path]; ok {
			since[f.Path] = first
		}
		h, err := r.prepare(f, earlier, w.now)
		if f.IsHook && h.Node.IsFile() && !f.Old.Exists() {
			h.Left, h.Disarmed = h.Node, true
			h.Left.Mode &^= executable
		}
		if waited := time.Since(since[f.Path]); waited > holdTimeout {
			return fmt.Errorf("%s, which your git would obey, could not be set aside: %w", h, errors.Join(err, tree.ErrChanged))
		} else if err != nil {
			continue
		} else if waited > maxPostpone || isQuiet(h) {
			due = append(due, h)
		}
		pending = append(pending, h)
	}
	w.since = since
	if shown := withHeld(r.Held, pending); len(shown)+len(w.shown) > 0 { // before they are put back, so that git inside never loses a held setting
		if err := w.publish(shown); err != nil {
			return fmt.Errorf("a held setting cannot be kept working inside: %w", err)
		}
	}
	return w.hold(due)
}

func (w *watcher) hold(due []Held) error {
	if len(due) == 0 {
		return nil
	}
	if err := w.run.recordHeld(due); err != nil {
		return fmt.Errorf("%s, which your git would obey, could not be set aside: %w", due[0], err)
	}
	for _, h := range due {
		if w.run.putBack(h, w.now, time.Since(w.since[h.Path]) < maxPostpone) != nil {
			continue // the next look tries again
		}
		delete(w.since, h.Path)
		recent := slices.DeleteFunc(w.repeats[h.String()], func(at time.Time) bool { return time.Since(at) > time.Minute })
		w.repeats[h.String()] = append(recent, time.Now())
		if len(recent) >= maxRepeats {
			return fmt.Errorf("it kept putting back %s, which your git would obey; --unguarded-git allows that", h)
		}
	}
	if len(w.run.Held) > maxHeld {
		w.run.Held = slices.DeleteFunc(w.run.Held, func(h Held) bool { return w.run.isOrphan(h, w.now) })
	}
	if len(w.run.Held) > maxHeld {
		return fmt.Errorf("it made more than %d changes that your git would obey; --unguarded-git allows that", maxHeld)
	}
	return nil
}

// isQuiet reports whether nobody is still writing a file. F_SETLEASE with F_RDLCK fails with EAGAIN if it is open to write.
func isQuiet(h Held) bool {
	if time.Since(time.Unix(0, h.Node.Ctime)).Abs() < quietTime {
		return false
	}
	f, err := tree.Live{}.Open(h.Path, h.Node)
	if err != nil {
		return true
	}
	defer f.Close()
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return !errors.Is(err, unix.EAGAIN)
}

// walk brings the watched paths up to date, until no more turn up. Each is watched before
// it is read for the last time, so that no change falls between the two.
func (w *watcher) walk() (paths []string) {
	k := w.run.keeper
	for range maxRounds {
		w.now = w.read()
		paths = autorun.Watched(k.treeOf(w.run.before), k.presentTree(w.now), w.run.Host)
		if !w.events.watch(paths, w.now) {
			return paths
		}
	}
	w.events.wake()
	return paths
}

func (w *watcher) read() tree.Snapshot {
	paths := w.events.paths()
	// The stat cache is the checkpoint and not the last walk: a second write through mmap(2) need not change mtime again.
	walker, now := tree.Walker{Earlier: w.run.before, Opener: w.run.opener, Skip: w.events.skips}, w.run.before
	for _, at := range slices.Sorted(maps.Keys(paths)) {
		if within(path.Dir(at), paths) {
			continue
		}
		// What has taken the place of a folder on the way counts for all beneath it.
		for dir := path.Dir(at); now.Covers(dir); dir = path.Dir(dir) {
			if stat := w.run.opener.Stat(dir); stat.Exists() && !stat.IsDir() {
				at = dir
			}
		}
		now = now.With(at, walker.Walk(at).Roots[0])
	}
	return now
}

func within(file string, paths map[string]bool) bool {
	for ; file != path.Dir(file); file = path.Dir(file) {
		if paths[file] {
			return true
		}
	}
	return false
}
