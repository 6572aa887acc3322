package workspace

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	day = 24 * time.Hour
	// KeptFor is how long a run can be undone, and MaxStored how much all checkpoints take together.
	KeptFor   = 30 * day
	MaxStored = 20 << 30
	// pruneAfter is how much a checkpoint can add before the others are looked at, whatever the time.
	pruneAfter = 256 << 20
)

// Prune removes the checkpoints that are too old or that do not fit, the oldest first. It
// looks once a day, or if this run stored much, and only if nobody else is at work.
func (r *Run) Prune(now time.Time) error {
	stamp := r.keeper.path("pruned")
	if info, err := os.Stat(stamp); err == nil && now.Sub(info.ModTime()).Abs() < day && r.added < pruneAfter {
		return nil
	}
	lock, err := store.Lock(r.keeper.path("locks", "objects"), os.O_RDWR, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	return errors.Join(r.keeper.prune(now, MaxStored), os.WriteFile(stamp, nil, 0o600), os.Chtimes(stamp, now, now))
}

// liveSet is the objects that are needed.
type liveSet struct {
	objects store.Store
	sizes   map[tree.Digest]int64
	total   int64
	// fresh are those that the last run added.
	fresh []tree.Digest
}

func (c *liveSet) add(d tree.Digest, size int64) {
	if _, counted := c.sizes[d]; !counted {
		c.sizes[d], c.total, c.fresh = size, c.total+size, append(c.fresh, d)
	}
}

func (c *liveSet) addNode(n *tree.Node) {
	if n != nil && n.Kept != tree.Unsaved {
		c.add(n.Digest, c.objects.Cost(*n))
	}
}

// addManifest reads only the chunks that no other manifest has.
func (c *liveSet) addManifest(m *store.Manifest) error {
	if m == nil {
		return nil
	}
	for _, chunk := range m.Chunks {
		if _, counted := c.sizes[chunk]; counted {
			continue
		}
		size, err := c.objects.EachNode(chunk, c.addNode)
		if err != nil {
			return err
		}
		c.add(chunk, size)
	}
	return nil
}

func (c *liveSet) addHeld(held []Held) {
	for _, h := range held {
		c.addNode(&h.Node)
		c.addNode(&h.Left)
		c.addNode(h.Accepted)
	}
}

// tryRun adds a run if it can be read and fits, and otherwise nothing.
func (c *liveSet) tryRun(r *Record, most int64) bool {
	c.fresh = nil
	c.addHeld(r.Held)
	if c.addManifest(r.Before) == nil && c.addManifest(r.After) == nil && c.total <= most {
		return true
	}
	for _, d := range c.fresh {
		c.total -= c.sizes[d]
		delete(c.sizes, d)
	}
	return false
}

// prune fails before it removes anything if it meets a record that it cannot read, which may be a later release's.
func (k Keeper) prune(now time.Time, most int64) error {
	ended, err := k.Ended()
	if err != nil {
		return err
	}
	running, err := k.unsettled()
	if err != nil {
		return err
	}
	const unlimited = 1 << 62
	c := liveSet{objects: k.objects(), sizes: map[tree.Digest]int64{}}
	for _, r := range running {
		c.tryRun(r, unlimited)
		for _, t := range k.trustedBy(r.Name) {
			c.addNode(&t.Node)
		}
	}
	full, hasLast := false, map[string]bool{}
	for _, r := range slices.Backward(ended) {
		// The last run that changed a workspace stays, whatever its size.
		isLast := r.Changed != (Count{}) && !hasLast[r.Roots[0]]
		hasLast[r.Roots[0]] = hasLast[r.Roots[0]] || isLast
		if now.Sub(r.Ended) < KeptFor && (isLast && c.tryRun(r, unlimited) || !full && c.tryRun(r, most)) {
			continue
		}
		full = hasLast[r.Roots[0]] || full
		if err := k.expire(r); err != nil {
			return err
		}
		c.addHeld(r.Held)
	}
	if err := k.pruneLatest(&c); err != nil {
		return err
	}
	return k.objects().Sweep(func(d tree.Digest) bool {
		_, needed := c.sizes[d]
		return needed
	}, now.Add(-time.Minute)) // a watcher saves objects without the lock, a moment before its record names them
}

// expire leaves of a run only what is still held.
func (k Keeper) expire(r *Record) error {
	r.Held = r.Waiting()
	if len(r.Held) == 0 {
		return os.Remove(k.recordFile(r.Name))
	} else if r.Before == nil {
		return nil
	}
	r.Before, r.After = nil, nil
	return k.saveEnded(r, true)
}

// pruneLatest removes each stat cache whose run is gone.
func (k Keeper) pruneLatest(c *liveSet) error {
	files, err := names(k.path("latest"))
	for _, name := range files {
		l, unread := readJSON[latest](k.path("latest", name))
		gone := slices.ContainsFunc(l.Manifest.Chunks, func(d tree.Digest) bool { return c.sizes[d] == 0 })
		if unread != nil || gone {
			err = errors.Join(err, os.Remove(k.path("latest", name)))
		}
	}
	return err
}
