package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// maxRounds bounds holding. Putting one thing back can show another, as a folder that a link had replaced.
const maxRounds = 8

// End settles the run, once every process of its app is gone. After an error the run
// is left for [Keeper.Settle] to try again.
func (r *Run) End() (*Record, error) {
	defer r.lock.Close()
	r.watcher.stop()
	done, err := r.keeper.lockWorkspace(r.Roots[0])
	if err != nil {
		return nil, err
	}
	defer done()
	if err := r.end(); err != nil {
		return nil, fmt.Errorf("the run %s is not settled, and the next command tries again: %w", r.Name, err)
	}
	return &r.Record, nil
}

func (r *Run) end() error {
	if err := errors.Join(r.finish(r.settle()), r.opener.Close()); err != nil {
		return err
	}
	if err := r.keeper.saveEnded(&r.Record, r.Undoes != ""); err != nil {
		return err
	}
	return os.RemoveAll(r.path())
}

// settle holds and clears up, and returns what is there afterwards.
func (r *Run) settle() tree.Snapshot {
	now := r.walk(r.before)
	if tree.Identical(now.Roots, r.before.Roots) {
		return now
	}
	if r.Killed && r.removeTemporary(now) {
		now = r.walk(now)
	}
	if r.Undoes == "" {
		now = r.holdUntilClean(now)
		if r.tidyGit(now) {
			now = r.walk(now)
		}
	}
	gaps, _ := r.saveContents(now, nil) // on a full disk the old side is still there, and undo needs no more
	r.warnUnread(gaps.Unread)
	return now
}

func (r *Run) holdUntilClean(now tree.Snapshot) tree.Snapshot {
	r.followRepositories(now)
	r.dropSuperseded(now)
	for round := 0; ; round++ {
		found := r.find(now, autorun.Find)
		if len(found) == 0 {
			return now
		} else if round == maxRounds {
			r.keeper.tell("warning: your own tools would run %q, and it cannot be held; read it, or undo the run, before you open this folder", found[0].Path)
			return now
		}
		r.holdAll(found, now)
		now = r.walk(now)
	}
}

func (r *Run) warnUnread(folders []string) {
	for _, dir := range folders {
		if !r.before.At(dir).Unread {
			r.keeper.tell("warning: the new folder %.200q cannot be listed, so nothing in it is held or undone", dir)
			return
		}
	}
}

// finish completes the record.
func (r *Run) finish(now tree.Snapshot) (err error) {
	k := r.keeper
	if r.After, err = k.saveLatest(r.Roots, now, latest{Manifest: *r.Before, snapshot: r.before}); err != nil {
		return err
	}
	before := k.baseline(r.Name, r.before, now)
	if len(k.trustedBy(r.Name)) > 0 {
		manifest, err := k.objects().Save(before)
		if err != nil {
			return err
		}
		r.Before = &manifest
	}
	r.Changed, r.Ended = k.count(before, now), time.Now()
	r.Held = slices.DeleteFunc(r.Held, func(h Held) bool { return r.isOrphan(h, now) })
	for i, h := range r.Held {
		if h.Disarmed { // it has been removed since
			r.Held[i].Left, r.Held[i].Disarmed = tree.Node{}, false
		}
	}
	return nil
}

// removeTemporary removes what a kill left of a file that was being put back.
func (r *Run) removeTemporary(now tree.Snapshot) (found bool) {
	var changes []tree.Change
	now.Visit(func(dir string, n *tree.Node) bool {
		if strings.HasPrefix(n.Name, r.Temporary) && !n.IsDir() {
			changes = append(changes, tree.NewChange(dir+"/"+n.Name, *n, tree.Node{}))
		}
		return true
	})
	restorer := tree.Restorer{Opener: r.opener}
	_ = restorer.Restore(changes) // what stays is one more change of the run's
	return len(changes) > 0
}

// Settle ends every run whose launcher is gone, and returns their records with the faults.
func (k Keeper) Settle() (settled []*Record, faults error) {
	running, faults := names(k.path("running"))
	for _, name := range running {
		r := &Run{keeper: k, Record: Record{Plan: Plan{Name: name}}}
		err := r.lockFolder(unix.LOCK_EX | unix.LOCK_NB)
		if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var record *Record
		if err == nil {
			record, err = r.resume()
		}
		if record != nil {
			settled = append(settled, record)
		}
		faults = errors.Join(faults, err)
	}
	return settled, faults
}

// resume ends a run that was killed. One that had no checkpoint yet, or has its record already, is only cleared away.
func (r *Run) resume() (*Record, error) {
	defer r.lock.Close()
	record, err := readRecord(r.path(runFile))
	_, unended := os.Lstat(r.keeper.recordFile(r.Name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && r.isBeingMade():
		return nil, nil
	case errors.Is(err, fs.ErrNotExist), unended == nil:
		r.Abandon()
		return nil, nil
	case err != nil:
		return nil, err
	}
	r.Record, r.Killed = *record, true
	if r.Before == nil {
		r.removeTemporary(r.walk(tree.Snapshot{}))
		r.Abandon()
		return nil, nil
	}
	if r.before, err = r.keeper.objects().Load(*r.Before); err != nil {
		return nil, fmt.Errorf("the run %s cannot be settled: %w; look through %s yourself, then remove %s", r.Name, err, r.Roots[0], r.path())
	}
	return r.End()
}

// isBeingMade reports whether the run's launcher may be just about to lock its folder.
func (r *Run) isBeingMade() bool {
	entries, _ := os.ReadDir(r.path()) // if it is gone, it is left alone
	info, err := os.Stat(r.path())
	return len(entries) == 0 && (err != nil || time.Since(info.ModTime()) < time.Minute)
}
