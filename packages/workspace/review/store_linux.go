package review

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	formatVersion = 2
	recordFile    = "review.json"
	// Latest stands for the newest review of the working directory.
	Latest = "latest"
)

// Store is the folder that has the reviews.
type Store string

func (s Store) path(name string) string { return filepath.Join(string(s), name) }

// Summary describes a review.
type Summary struct {
	// Name is that of the session that began it.
	Name string `json:"name"`
	// Command, Policy, Dir and Started are those of its last run.
	Command string      `json:"command"`
	Policy  policy.Hash `json:"policy"`
	Dir     string      `json:"dir"`
	Started time.Time   `json:"started"`
	// Folders are the real folders that the run had views of.
	Folders []string `json:"folders"`
}

// record is the stored form.
type record struct {
	Version int `json:"version"`
	Summary
	// WatchPatterns has the patterns of the policies' watch and shield rows.
	WatchPatterns []string `json:"careful"`
	// Host is the person's set-up at the launches.
	Host autorun.Host `json:"host,omitzero"`
	// Inodes are those of some real folders at the start, until the run is settled.
	Inodes map[string]uint64 `json:"inodes,omitzero"`
	// Settled says that the bases cover all that the last run touched.
	Settled bool `json:"settled"`
	// Applying says that an apply began and did not end.
	Applying bool `json:"applying"`
	// Closing says that it had only the modes of folders left to set.
	Closing bool `json:"closing,omitzero"`
}

// Review is one that is pending, locked against any other use until it is closed.
type Review struct {
	record
	dir    string
	lock   *os.File
	bases  map[string]base // by key
	opener *tree.Opener
	// indexes are git's, as they were when the run began, by their paths.
	indexes map[string]*os.File
}

// ErrBusy is wrapped by the error of [Store.Open] for a review that is in use.
var ErrBusy = errors.New("is in use: its run has not ended, or it is being applied")

func readRecord(dir string) (r record, err error) {
	text, err := os.ReadFile(filepath.Join(dir, recordFile))
	if err != nil {
		return r, err
	}
	err = json.Unmarshal(text, &r)
	if r.Version > formatVersion {
		return r, fmt.Errorf("the review %s has format %d, from a later release of SHarness", filepath.Base(dir), r.Version)
	} else if err != nil || r.Version < 1 {
		return r, fmt.Errorf("the record of the review in %q is damaged; its files are still there", dir)
	}
	r.Version = formatVersion // format 1 only lacks some fields
	return r, nil
}

// List returns the pending reviews, the one that ran last at the end. The error
// names those that cannot be read, and comes with the rest.
func (s Store) List() (all []Summary, faults error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if r, err := readRecord(s.path(entry.Name())); err == nil {
			all = append(all, r.Summary)
		} else if !errors.Is(err, fs.ErrNotExist) { // one that is being made or removed
			faults = errors.Join(faults, err)
		}
	}
	slices.SortStableFunc(all, func(a, b Summary) int { return a.Started.Compare(b.Started) })
	return all, faults
}

// Exists reports whether a review has exactly this name.
func (s Store) Exists(name string) bool {
	info, err := os.Lstat(s.path(name))
	return err == nil && info.IsDir() && name != "" && !strings.ContainsAny(name, "./")
}

// Find returns name if there is such a review. For [Latest] it returns the last
// one that was started in the real path dir, or has a folder around it.
func (s Store) Find(name, dir string) (string, error) {
	if name != Latest {
		if !s.Exists(name) {
			return "", fmt.Errorf("no review is named %q", name)
		}
		return name, nil
	}
	all, err := s.List()
	if err != nil {
		return "", err
	}
	for _, r := range slices.Backward(all) {
		if r.Dir == dir || tree.Within(dir, r.Folders) {
			return r.Name, nil
		}
	}
	return "", fmt.Errorf("no review is pending for %q", dir)
}

func (s Store) lock(name string) (*Review, error) {
	dir, err := filepath.EvalSymlinks(s.path(name))
	if err != nil {
		return nil, err
	}
	lock, err := store.Lock(dir, os.O_RDONLY, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, fmt.Errorf("the review %s %w", name, ErrBusy)
	} else if err != nil {
		return nil, err
	}
	return &Review{dir: dir, lock: lock, bases: map[string]base{}}, nil
}

// Open locks and reads a review that [Store.Find] has named.
func (s Store) Open(name string) (*Review, error) {
	r, err := s.lock(name)
	if err != nil {
		return nil, err
	}
	if r.record, err = readRecord(r.dir); err == nil {
		err = errors.Join(r.readBases(), r.closeFormat1(), r.readJournal())
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close lets others use the review.
func (r *Review) Close() {
	for _, index := range r.indexes {
		index.Close()
	}
	r.lock.Close()
}

func (r *Review) part(folder int, name string) string {
	return filepath.Join(r.dir, strconv.Itoa(folder), name)
}

func (r *Review) saveRecord() error {
	return save(filepath.Join(r.dir, recordFile), r.record, r.holdsWork())
}

// holdsWork reports whether the run touched more than the folders themselves. Until
// it has, no launch waits for the disk.
func (r *Review) holdsWork() bool { return len(r.bases) > len(r.Folders) }

// save replaces a file at once, and if durable has it on the disk first.
func save[T any](file string, value T, durable bool) error {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = store.Replace(file, text, 0o600, durable)
	}
	if err != nil {
		return fmt.Errorf("keep the review: %w", err)
	}
	return nil
}

// unlessFull drops the error of a full disk, for a note that the review can do without.
func unlessFull(err error) error {
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return nil
	}
	return err
}
