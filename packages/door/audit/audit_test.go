package audit

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// start returns a running log of four lines.
func start(t *testing.T) (*Log, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	log, err := Create(path, Header{Session: "s", ID: "test"})
	must(t, err)
	t.Cleanup(func() { _ = log.Close(0) })
	must(t, log.Append(Entry{Resource: "a", Allowed: true}), log.Append(Entry{Resource: "b"}), log.Append(Entry{Resource: "c"}))
	return log, path
}

// kill does to a log what the death of its writer would.
func kill(log *Log) error { return errors.Join(log.file.Close(), log.mark.Close()) }

func expect(t *testing.T, path string, state State, reason string) Report {
	t.Helper()
	report, err := Verify(path)
	if err != nil || report.State != state || !strings.Contains(report.Reason, reason) {
		t.Fatalf("got %s (%s), %v; want %s (%s)", report.State, report.Reason, err, state, reason)
	}
	return report
}

func edit(t *testing.T, path string, change func([][]byte) [][]byte) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err, os.WriteFile(path, bytes.Join(change(slices.Collect(bytes.Lines(text))), nil), 0o600))
}

// reseal recomputes the chain over lines from to to.
func reseal(lines [][]byte, from, to int) [][]byte {
	for i := from; i < to; i++ {
		line, _ := unseal(lines[i])
		before, _ := unseal(lines[i-1])
		line.Seq, line.Prev, line.Hash = before.Seq+1, before.Hash, ""
		lines[i], _, _ = line.seal()
	}
	return lines
}

func flip(lines [][]byte, i int, from, to string) [][]byte {
	lines[i] = bytes.Replace(lines[i], []byte(from), []byte(to), 1)
	return lines
}

func TestVerifyFindsTampering(t *testing.T) {
	for name, c := range map[string]struct {
		change func([][]byte) [][]byte
		reason string
	}{
		"an edit":             {func(l [][]byte) [][]byte { return flip(l, 2, "false", "true") }, "line 3 was edited"},
		"the header edited":   {func(l [][]byte) [][]byte { return flip(l, 0, "test", "best") }, "line 1 was edited"},
		"the exit edited":     {func(l [][]byte) [][]byte { return flip(l, 4, `"exit":7`, `"exit":0`) }, "line 5 was edited"},
		"a key added":         {func(l [][]byte) [][]byte { return flip(l, 2, "\"}\n", "\",\"x\":1}\n") }, "line 3 was edited"},
		"an edit, resealed":   {func(l [][]byte) [][]byte { return reseal(flip(l, 2, "false", "true"), 2, 3) }, "line 4 does not follow"},
		"all of it resealed":  {func(l [][]byte) [][]byte { return reseal(flip(l, 2, "false", "true"), 2, 5) }, "recomputed"},
		"a removal":           {func(l [][]byte) [][]byte { return slices.Delete(l, 2, 3) }, "line 3 was written as line 4"},
		"a removal, resealed": {func(l [][]byte) [][]byte { return reseal(slices.Delete(l, 2, 3), 2, 4) }, "cut off"},
		"the start removed":   {func(l [][]byte) [][]byte { return l[1:] }, "line 1 was written as line 2"},
		"a swap":              {func(l [][]byte) [][]byte { l[1], l[2] = l[2], l[1]; return l }, "line 2 was written as line 3"},
		"a cut":               {func(l [][]byte) [][]byte { return l[:3] }, "5 lines were written and 3 remain"},
		"a cut in mid-line":   {func(l [][]byte) [][]byte { l[4] = l[4][:20]; return l }, "cut off"},
		"everything cut":      {func([][]byte) [][]byte { return nil }, "cut off"},
		"text after the end":  {func(l [][]byte) [][]byte { return append(l, []byte("x")) }, "follows the closing line"},
		"a huge line":         {func(l [][]byte) [][]byte { l[1] = make([]byte, 2*maxLine); return l }, "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			log, path := start(t)
			must(t, log.Close(7))
			if r := expect(t, path, Closed, ""); r.Allowed != 1 || r.Refused != 2 || r.Close.Exit != 7 {
				t.Fatalf("got %+v", r)
			}
			edit(t, path, c.change)
			expect(t, path, Tampered, c.reason)
		})
	}
}

func TestVerifyTellsRunningFromKilledFromCut(t *testing.T) {
	log, path := start(t)
	expect(t, path, Running, "")
	if Rotate(path) == nil {
		t.Error("a running log was moved aside")
	}
	must(t, kill(log))
	if expect(t, path, Unfinished, "probably killed").Intact() {
		t.Error("a log without an end counts as intact")
	}
	edit(t, path, func(l [][]byte) [][]byte { return l[:3] })
	expect(t, path, Tampered, "cut off")
	must(t, os.Remove(headPath(path)))
	expect(t, path, Unfinished, "cut off, or the session was killed")
}

func TestConcurrentAppendsAreFollowedInOneChain(t *testing.T) {
	log, path := start(t)
	go func() {
		var wg sync.WaitGroup
		for range 200 {
			wg.Go(func() { _ = log.Append(Entry{}) })
		}
		wg.Wait()
		_ = log.Close(0)
	}()
	var last Line
	for line, err := range Follow(t.Context(), path) {
		must(t, err)
		last = line
	}
	if last.Seq != 205 || last.Close == nil || log.Append(Entry{}) == nil {
		t.Errorf("the last line is %+v", last)
	}
	expect(t, path, Closed, "")
}

func TestFollowEndsWithAKilledWriter(t *testing.T) {
	log, path := start(t)
	n := 0
	for _, err := range Follow(t.Context(), path) {
		n++
		if n == 4 {
			must(t, err, log.Append(Entry{}), kill(log))
		}
	}
	if n != 5 {
		t.Errorf("followed %d lines", n)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	log, path := start(t)
	hostile := strings.Repeat("\x1b[2J\n\xff\u202e\x00\x01\x02", 10_000)
	e := Entry{Role: hostile, Subject: hostile, Resource: hostile, Reason: hostile, Row: hostile, Hint: hostile}
	must(t, log.Append(e), log.Close(0))
	if r := expect(t, path, Closed, ""); r.Lines != 6 || strings.ContainsAny(e.Clipped().String(), "\x1b\n\u202e\x00") {
		t.Errorf("%d lines, shown as %.80q", r.Lines, e.String())
	}
}

func TestRotateKeepsTheEarlierLog(t *testing.T) {
	log, path := start(t)
	must(t, log.Close(0))
	if _, err := Create(path, Header{}); err == nil {
		t.Fatal("a log was created over another")
	}
	must(t, Rotate(path))
	next, err := Create(path, Header{})
	must(t, err, next.Close(0))
	earlier, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "audit-*.jsonl"))
	if len(earlier) != 1 || expect(t, earlier[0], Closed, "").Lines != 5 {
		t.Errorf("kept %v", earlier)
	}
}

func TestAFieldIsCutPast4KiB(t *testing.T) {
	whole := strings.Repeat("x", 4<<10)
	for given, want := range map[string]string{whole: whole, whole + "x": whole + "..."} {
		if got := (Entry{Resource: given}).Clipped().Resource; got != want {
			t.Errorf("%d bytes became %d", len(given), len(got))
		}
	}
}
