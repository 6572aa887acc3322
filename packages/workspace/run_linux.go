package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const runFile = "run.json"

// Run is a run that has not been settled. Its folder is locked.
type Run struct {
	Record
	keeper Keeper
	lock   *os.File
	opener *tree.Opener
	before tree.Snapshot
	// watcher is nil unless [Run.Watch] was called.
	watcher *watcher
	// added is how many bytes its checkpoints have read and saved.
	added int64
}

// Gaps is what a checkpoint does not cover, beside the folders that a build remakes.
type Gaps struct {
	// Linked files are too large to copy. They come back if they are deleted or replaced, but not if they are written to.
	Linked []string
	// Unsaved files could be neither copied nor linked, and Unread folders not listed.
	Unsaved, Unread []string
}

func (r *Run) path(names ...string) string {
	return filepath.Join(r.keeper.path("running", r.Name), filepath.Join(names...))
}

func (r *Run) save(durable bool) error { return writeJSON(r.path(runFile), r.Record, durable) }

// start makes a run's folder, and locks it before anything is in it.
func (k Keeper) start(p Plan) (*Run, error) {
	r := &Run{keeper: k, Record: Record{Version: formatVersion, Plan: p, Started: time.Now(), Temporary: tree.Temporary(rand.Text())}}
	err := os.Mkdir(r.path(), 0o700)
	if err == nil {
		err = r.lockFolder(unix.LOCK_EX)
	}
	return r, err
}

func (r *Run) lockFolder(how int) (err error) {
	if r.lock, err = store.Lock(r.path(), os.O_RDONLY, how); err != nil {
		return err
	}
	if r.opener, err = tree.NewOpener(r.path("modes")); err != nil {
		r.lock.Close()
	}
	return err
}

// Begin makes a checkpoint. The caller then calls [Run.End], or [Run.Abandon] if the app never starts.
func (k Keeper) Begin(p Plan) (*Run, Gaps, error) {
	if err := k.makeFolders(); err != nil {
		return nil, Gaps{}, err
	}
	done, err := k.lockWorkspace(p.Roots[0])
	if err != nil {
		return nil, Gaps{}, err
	}
	defer done()
	r, err := k.start(p)
	if err != nil {
		return nil, Gaps{}, err
	}
	gaps, err := r.begin()
	if err != nil {
		r.Abandon()
		return nil, gaps, err
	}
	return r, gaps, nil
}

func (r *Run) begin() (Gaps, error) {
	others, last := r.keeper.Running(), r.keeper.latest(r.Roots)
	now, err := r.unshareHardLinks(r.walk(last.snapshot))
	if err != nil {
		return Gaps{}, err
	}
	gaps, err := r.saveContents(now, nil)
	if err != nil {
		return gaps, err
	}
	r.before = now
	if r.Before, err = r.keeper.saveLatest(r.Roots, now, last); err != nil {
		return gaps, err
	}
	for _, other := range others {
		if err := r.inherit(other); err != nil {
			return gaps, err
		}
	}
	return gaps, errors.Join(os.Mkdir(r.Inside(), 0o700), r.opener.Close(), r.save(false))
}

func (r *Run) walk(earlier tree.Snapshot) tree.Snapshot {
	w := tree.Walker{Earlier: earlier, Opener: r.opener}
	defer r.keeper.progress(func() string { return fmt.Sprintf("looking through %s: %d files so far", r.Roots[0], w.Seen.Load()) })()
	return w.Walk(r.Roots...)
}

// Abandon removes a run that changed nothing, since its app never started.
func (r *Run) Abandon() {
	r.watcher.stop()
	_ = r.opener.Close() // a chmod that fails now would fail at a retry too
	os.RemoveAll(r.path())
	r.lock.Close()
}

// stored reads what is saved from the store, and anything else from where it is, if it is still as it
// was. With present the tree is being written, so that what is there now is what counts.
func (k Keeper) stored(present bool) tree.Redirect {
	return func(path string, n tree.Node) (tree.Source, string) {
		if n.Kept == tree.Unsaved && (present || n.Stat == tree.StatOf(path)) {
			return tree.Live{}, path
		}
		return k.objects(), path
	}
}

// treeOf is for a checkpoint, and presentTree for a walk that has just been made.
func (k Keeper) treeOf(s tree.Snapshot) autorun.Tree {
	return autorun.Tree{Snapshot: s, Source: k.stored(false)}
}

func (k Keeper) presentTree(s tree.Snapshot) autorun.Tree {
	return autorun.Tree{Snapshot: s, Source: k.stored(true)}
}
