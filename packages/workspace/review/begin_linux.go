package review

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Create makes an empty review of real folders, of which none lies in another.
func (s Store) Create(name string, folders []string) (*Review, error) {
	if err := os.MkdirAll(s.path(name), 0o700); err != nil {
		return nil, err
	}
	r, err := s.lock(name)
	if err != nil {
		return nil, err
	}
	r.record = record{Version: formatVersion, Summary: Summary{Name: name, Folders: folders}, Settled: true}
	err = r.readJournal()
	for i := 0; err == nil && i < len(folders); i++ {
		err = r.makeLayers(i)
	}
	if err != nil {
		defer r.Close()
		return nil, errors.Join(err, r.Remove())
	}
	return r, nil
}

func (r *Review) makeLayers(i int) error {
	upper := r.part(i, "upper")
	if err := errors.Join(os.MkdirAll(upper, 0o700), os.Mkdir(r.part(i, "work"), 0o700)); err != nil {
		return err
	}
	// Without these overlayfs would mount all the same, and fail later.
	if err := unix.Setxattr(r.part(i, "work"), "user.sharness", nil, 0); err != nil {
		return fmt.Errorf("a review needs extended attributes in %q: %w; set XDG_STATE_HOME to a folder on ext4, XFS or Btrfs", filepath.Dir(r.dir), err)
	}
	var top unix.Stat_t // the upper folder stands for the real one in the view
	if err := unix.Lstat(r.Folders[i], &top); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := os.Chown(upper, int(top.Uid), int(top.Gid)); err != nil {
			return err
		}
	}
	return unix.Chmod(upper, top.Mode&tree.Permissions)
}

// Begin records a run that is about to start, and returns the overlays to mount.
// Of run it takes the command, policy and working directory. watched has the patterns
// of the policy's watch and shield rows. No real folder is walked.
func (r *Review) Begin(run Summary, host autorun.Host, watched []string) ([]sandbox.Overlay, error) {
	// What the person did since the last run must be known before the clock starts
	// anew. If it cannot be, the earlier start stands, which only finds more conflicts.
	start, err := time.Now(), error(nil)
	if !r.Started.IsZero() {
		_, err = r.Count()
		if err == nil {
			err = r.saveBases() // Count passes over a full disk
		}
	}
	if err == nil {
		r.Started, r.Inodes = start, r.topInodes()
	}
	if err := r.opener.Close(); err != nil {
		return nil, err
	}
	r.Command, r.Policy, r.Dir = strings.ToValidUTF8(run.Command, "?"), run.Policy, strings.ToValidUTF8(run.Dir, "?")
	r.WatchPatterns, r.Host = union(r.WatchPatterns, watched), joinHosts(r.Host, host)
	r.Settled, r.Closing = false, false
	r.holdIndexes()
	r.reserveJournal()
	overlays := make([]sandbox.Overlay, len(r.Folders))
	for i, folder := range r.Folders {
		overlays[i] = sandbox.Overlay{Folder: folder, Upper: r.part(i, "upper"), Work: r.part(i, "work")}
	}
	return overlays, r.saveRecord()
}

// AwaitClock returns once any change to a file is stamped later than the run's
// start. Files get the kernel's coarse time, which can be a tick behind.
func (r *Review) AwaitClock() {
	var now unix.Timespec
	for range 100 { // the clock may have been set back
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil || now.Nano() >= r.Started.UnixNano() {
			return
		}
		time.Sleep(200 * time.Microsecond)
	}
}

// sampleSize is how many of a folder's entries [Foreign] looks at.
const sampleSize = 64

// Foreign returns a path that the caller could write, but not in a view: the folder
// itself or one of its first entries. Overlayfs copies only what has the user and
// the group of whoever mounted it, unless that is root.
func Foreign(folder string) string {
	names := []string{"."}
	for _, entry := range firstEntries(folder, sampleSize) {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		var stat unix.Stat_t
		path := filepath.Join(folder, name)
		if os.Geteuid() != 0 && unix.Lstat(path, &stat) == nil && (int(stat.Uid) != os.Geteuid() || int(stat.Gid) != os.Getegid()) && unix.Access(path, unix.W_OK) == nil {
			return path
		}
	}
	return ""
}
