package workspace

import (
	"os"

	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// latest is the last snapshot of some roots, and the next one's stat cache.
type latest struct {
	Version  int            `json:"version"`
	Manifest store.Manifest `json:"manifest"`
	// Boot is the kernel's boot id. Copies are not synced, so those of an earlier boot may not have reached the disk.
	Boot string `json:"boot"`

	snapshot tree.Snapshot
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, a lost copy shows only when it is needed
	return string(id)
}

func (k Keeper) latestFile(roots []string) string { return k.path("latest", keyOf(roots...)+".json") }

// latest returns the zero value if there is none that can be used.
func (k Keeper) latest(roots []string) latest {
	l, err := readJSON[latest](k.latestFile(roots))
	if err == nil && l.Version == formatVersion {
		l.snapshot, err = k.objects().Load(l.Manifest)
	}
	if err != nil || l.Version != formatVersion {
		return latest{}
	}
	if l.Boot != bootID() {
		l.Manifest = store.Manifest{}
		k.forgetLost(l.snapshot)
	}
	return l
}

func (k Keeper) forgetLost(s tree.Snapshot) {
	s.Visit(func(_ string, n *tree.Node) bool {
		if !k.objects().Has(*n) {
			n.Digest, n.Kept = tree.Digest{}, tree.Unsaved
		}
		return true
	})
}

// saveLatest stores a snapshot, unless it is the last one again, and makes it the latest.
func (k Keeper) saveLatest(roots []string, now tree.Snapshot, last latest) (m *store.Manifest, err error) {
	l := latest{Version: formatVersion, Boot: bootID(), Manifest: store.Manifest{Taken: now.Taken, Chunks: last.Manifest.Chunks}}
	if l.Manifest.Chunks == nil || !tree.Identical(now.Roots, last.snapshot.Roots) {
		l.Manifest, err = k.objects().Save(now)
	}
	if err == nil {
		err = writeJSON(k.latestFile(roots), l, false)
	}
	return &l.Manifest, err
}
