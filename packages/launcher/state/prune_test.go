package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// begin starts the nth session of a time, and leaves it running.
func begin(t *testing.T, d Dir, at time.Time, n int) (name string, log *audit.Log) {
	t.Helper()
	name = fmt.Sprintf("%s-%03daaaaa", at.UTC().Format("20060102-150405"), n)
	must(t, os.MkdirAll(d.Session(name), 0o700))
	log, err := audit.Create(filepath.Join(d.Session(name), audit.FileName), audit.Header{})
	must(t, err)
	return name, log
}

func ended(t *testing.T, d Dir, at time.Time, count int) (names []string) {
	t.Helper()
	for n := range count {
		name, log := begin(t, d, at, n)
		must(t, log.Close(0))
		names = append(names, name)
	}
	return names
}

func expectSessions(t *testing.T, d Dir, want int) {
	t.Helper()
	if dirs, err := audit.Sessions(string(d)); err != nil || len(dirs) != want {
		t.Fatalf("%d sessions are left, want %d (%v)", len(dirs), want, err)
	}
}

func TestPruneTakesOnlyOldSessionsThatNothingUses(t *testing.T) {
	d, start := Dir(t.TempDir()), time.Now()
	now := start.Add(91 * day)
	old := ended(t, d, start, 3)
	running, log := begin(t, d, start, 3)
	young := ended(t, d, start.Add(2*day), 1)[0]
	ended(t, d, now, Latest)
	reviewed, lasted, outside := old[1], old[2], t.TempDir()
	must(t, os.Chtimes(filepath.Join(d.Session(lasted), audit.FileName), now, now.Add(-89*day)))
	stay := []string{d.Session(reviewed), d.Session(lasted), d.Session(running), d.Session(young)}
	for _, file := range []string{"v1/reviews/" + reviewed + "/review.json", "v1/kms/key", "homes/claude/notes", "sessions/0-mine/audit.jsonl"} {
		stay = append(stay, filepath.Join(string(d), file))
		must(t, d.write(filepath.Join(string(d), file), "text"))
	}
	must(t, os.WriteFile(outside+"/file", nil, 0o600), os.Symlink(outside, d.Session(old[0])+"/link"), d.MarkWritten("/work"))

	must(t, d.Prune(now))
	for _, path := range append(stay, outside+"/file", d.record("written", "/work")) {
		_, err := os.Stat(path)
		must(t, err)
	}
	expectSessions(t, d, Latest+5)

	must(t, log.Close(0), os.RemoveAll(d.Reviews()), d.Prune(now.Add(23*time.Hour)))
	expectSessions(t, d, Latest+5)
	must(t, d.Prune(now.Add(2*day)))
	expectSessions(t, d, Latest+1)
}

func TestPruneWorksOffABacklogAndKeepsTheLatest(t *testing.T) {
	d, now := Dir(t.TempDir()), time.Now().Add(1000*day)
	names := ended(t, d, time.Now(), Latest+maxPruned+1)
	must(t, d.Prune(now))
	expectSessions(t, d, Latest+1)
	var launches sync.WaitGroup
	for range 8 {
		launches.Go(func() {
			if err := d.Prune(now); err != nil {
				t.Error(err)
			}
		})
	}
	launches.Wait()
	expectSessions(t, d, Latest)
	_, err := os.Stat(d.Session(names[len(names)-Latest]))
	must(t, err)
}

func TestPruneObeysTheSetting(t *testing.T) {
	d, start := Dir(t.TempDir()), time.Now()
	ended(t, d, start, Latest+1)
	must(t, d.SetKeep(Forever), d.Prune(start.Add(1000*day)))
	for i, damaged := range []string{"", "0", "-1", "1.5", "36501"} {
		must(t, d.write(d.keepFile(), damaged))
		if d.Prune(start.Add(time.Duration(200+2*i)*day)) == nil {
			t.Errorf("the setting %q was taken", damaged)
		}
	}
	must(t, d.SetKeep(7), d.Prune(start.Add(6*day)))
	expectSessions(t, d, Latest+1)
	must(t, d.Prune(start.Add(8*day)))
	expectSessions(t, d, Latest)
}

func TestARecordIsNeverSeenHalfWritten(t *testing.T) {
	d := Dir(t.TempDir())
	var launches sync.WaitGroup
	must(t, d.Write("repos", "/w", "/top-0"))
	for launch := range 8 {
		launches.Go(func() {
			for range 100 {
				err := d.Write("repos", "/w", fmt.Sprint("/top-", launch))
				if top, failure := d.Read("repos", "/w"); len(top) != len("/top-0") || err != nil || failure != nil {
					t.Errorf("read %q: %v, %v", top, err, failure)
					return
				}
			}
		})
	}
	launches.Wait()
}
