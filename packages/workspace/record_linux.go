package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const formatVersion = 1

// Plan says what a run is, and what it can write.
type Plan struct {
	// Name is its session's. Names sort by time.
	Name    string `json:"name"`
	Command string `json:"command"`
	// Roots are real folders, of which none lies in another. The first is the workspace.
	Roots []string     `json:"roots"`
	Host  autorun.Host `json:"host"`
	// NoUndo saves only what holding needs.
	NoUndo bool `json:"no_undo,omitzero"`
}

// Record is what is stored of a run, or of an undo.
type Record struct {
	Version int `json:"version"`
	Plan
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Undoes names the run that this one put back, if it is an undo. Unfinished says that it stopped short.
	Undoes     string `json:"undoes,omitzero"`
	Unfinished bool   `json:"unfinished,omitzero"`
	// Killed says that a later command settled it, so that its changes include the person's until then.
	Killed bool `json:"killed,omitzero"`
	// Changed counts what it changed.
	Changed Count  `json:"changed,omitzero"`
	Held    []Held `json:"held,omitzero"`

	// Temporary starts the name of a file that is being put back.
	Temporary string `json:"temporary"`
	// Before and After are gone once the run has expired. Only what is held outlasts them.
	Before *store.Manifest `json:"before,omitzero"`
	After  *store.Manifest `json:"after,omitzero"`
}

// Count is how many paths changed.
type Count struct {
	// Files are those outside any git folder, and InGit the others.
	Files int `json:"files"`
	InGit int `json:"in_git"`
}

// Held is a change that was set aside.
type Held struct {
	Path string `json:"path"`
	// Why completes "it is held because".
	Why string `json:"why"`
	// Settings are what is held, in a file of git's settings. The rest of it stayed.
	Settings []gitconfig.Setting `json:"settings,omitzero"`
	// Trimmed says that Node has settings which are no longer held.
	Trimmed bool `json:"trimmed,omitzero"`
	// Disarmed says that it is a new hook which stays until the run ends, but is not executable.
	// Its installer can then go on writing it, or remove it.
	Disarmed bool `json:"disarmed,omitzero"`
	// Repository is the git folder that it belongs to, if any.
	Repository      string `json:"repository,omitzero"`
	RepositoryInode uint64 `json:"repository_inode,omitzero"`
	// Node is what the run left there, and Left what was put in its place.
	Node tree.Node `json:"node"`
	Left tree.Node `json:"left,omitzero"`
	// Accepted is what the path held once the person had taken the change.
	Accepted *tree.Node `json:"accepted,omitzero"`
	// Mixed says that this also has what they had changed there since the run.
	Mixed bool `json:"mixed,omitzero"`
}

// Waiting returns the changes that are still held, the oldest first. A path can have several.
func (r *Record) Waiting() []Held {
	return slices.DeleteFunc(slices.Clone(r.Held), func(h Held) bool { return h.Accepted != nil })
}

// Covers reports whether the run could write a real folder.
func (r *Record) Covers(dir string) bool { return tree.Within(dir, r.Roots) }

func readRecord(file string) (*Record, error) {
	r, err := readJSON[Record](file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, err
	case r.Version > formatVersion:
		return nil, fmt.Errorf("the checkpoint in %q has format %d, from a later release of SHarness", file, r.Version)
	case err != nil || r.Version < 1 || len(r.Roots) == 0:
		return nil, fmt.Errorf("the checkpoint in %q is damaged; move that file away to go on", file)
	}
	return &r, nil
}

func (k Keeper) recordFile(name string) string { return k.path("runs", name+".json") }

// saveEnded stores the record of a run that has ended, and lists it in held for as long as it holds anything.
func (k Keeper) saveEnded(r *Record, durable bool) error {
	mark, holds := k.path("held", r.Name), len(r.Waiting()) > 0
	if holds {
		if err := os.WriteFile(mark, nil, 0o600); err != nil {
			return err
		}
	}
	err := writeJSON(k.recordFile(r.Name), r, durable || holds)
	if err == nil && !holds {
		os.Remove(mark)
	}
	return err
}

// Holding returns the records of the runs that have ended and still hold something, the oldest first.
func (k Keeper) Holding() (all []*Record) {
	marks, _ := names(k.path("held")) // on an error none is listed
	for _, name := range marks {
		if r, err := readRecord(k.recordFile(name)); err == nil && len(r.Waiting()) > 0 {
			all = append(all, r)
		}
	}
	return all
}

// Ended returns the records of the runs that have ended, in that order. One that cannot be
// read is an error, since another must not pass for the last in its place.
func (k Keeper) Ended() (all []*Record, err error) {
	files, err := names(k.path("runs"))
	for _, file := range files {
		r, err := readRecord(k.path("runs", file))
		if err == nil {
			all = append(all, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b *Record) int { return a.Ended.Compare(b.Ended) })
	return all, err
}

// Running returns the records of the runs that have a checkpoint and have not been settled.
func (k Keeper) Running() []*Record {
	all, _ := k.unsettled() // one that cannot be read is left out
	return slices.DeleteFunc(all, func(r *Record) bool { return r.Before == nil })
}

func (k Keeper) unsettled() (all []*Record, faults error) {
	folders, faults := names(k.path("running"))
	for _, name := range folders {
		if r, err := readRecord(k.path("running", name, runFile)); err == nil {
			all = append(all, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			faults = errors.Join(faults, err)
		}
	}
	return all, faults
}

// overlaps reports whether two runs can write one path.
func (r *Record) overlaps(other *Record) bool {
	return slices.ContainsFunc(r.Roots, other.Covers) || slices.ContainsFunc(other.Roots, r.Covers)
}
