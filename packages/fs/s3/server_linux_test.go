package s3

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/fs/s3/twin"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// onServer runs what must hold on any server, each case beneath a prefix of its own.
func onServer(t *testing.T, b fsrules.Bucket) {
	for name, test := range map[string]func(*testing.T, fsrules.Bucket){
		"vectors": vectors, "appends": appendsFromTwoDoors, "races": rulesUnderRaces, "large": largeFiles, "pages": pages,
	} {
		t.Run(name, func(t *testing.T) {
			b := b
			b.Prefix = "tests/" + name
			test(t, b)
		})
	}
}

func vectors(t *testing.T, b fsrules.Bucket) {
	own, err := os.ReadFile("vectors/bucket.json")
	must(t, err)
	doortest.Conform(t, twin.Door(), "", own)
	for _, text := range [][]byte{Door().Vectors, own} {
		suite, err := conformance.Parse(text)
		must(t, err)
		report, err := conformance.Run(t.Context(), start(t, b, doortest.Options{Rows: suite.Policy().Rows}).App, suite)
		must(t, err)
		doortest.AllHeld(t, report)
	}
}

// together calls do from n goroutines, in turn with each of two doors, and counts the 201s.
func together(t *testing.T, b fsrules.Bucket, rows []policy.Row, n int, do func(door node, i int) int) (node, int) {
	doors := []node{start(t, b, doortest.Options{Rows: rows}), start(t, b, doortest.Options{Rows: rows})}
	var made atomic.Int32
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if status := do(doors[i%2], i); status == 201 {
				made.Add(1)
			} else if status != 403 {
				t.Errorf("writer %d got %d", i, status)
			}
		})
	}
	all.Wait()
	return doors[0], int(made.Load())
}

func appendsFromTwoDoors(t *testing.T, b fsrules.Bucket) {
	const writers = 100
	door, made := together(t, b, nil, writers, func(door node, i int) int {
		return door.status("POST", "log/append", fmt.Sprintf("%03d\n", i))
	})
	lines := strings.Fields(door.expect(200, "GET", "/log", ""))
	slices.Sort(lines)
	if made != writers || len(lines) != writers || len(slices.Compact(lines)) != writers {
		t.Errorf("%d appends were made, and the file has %q", made, lines)
	}
}

func rulesUnderRaces(t *testing.T, b fsrules.Bucket) {
	const files = 20
	appendOnly := []policy.Row{{Resource: "/", Op: "*", Where: &policy.Where{AppendOnly: true}}}
	create := func(door node, i int) int { return door.status("PUT", fmt.Sprint("once/", i/2), fmt.Sprint(i)) }
	if _, made := together(t, b, appendOnly, 2*files, create); made != files {
		t.Errorf("%d files that are append only were written %d times", files, made)
	}
	if _, made := together(t, b, nil, 2*files, create); made != 2*files {
		t.Errorf("without the row, %d writes were made", made)
	}
	small := []policy.Row{{Resource: "/", Op: "*", Where: &policy.Where{MaxBytes: new(int64(10))}}}
	door, made := together(t, b, small, 30, func(door node, _ int) int { return door.status("POST", "small/append", "x") })
	if got := door.expect(200, "GET", "/small", ""); made != 10 || len(got) != 10 {
		t.Errorf("under a limit of 10 bytes, %d appends left %q", made, got)
	}
}

func largeFiles(t *testing.T, b fsrules.Bucket) {
	var text strings.Builder
	for i := 0; text.Len() < partSize+1000; i++ {
		fmt.Fprintln(&text, i, strings.Repeat(".", 100))
	}
	const name = "large%20+%25.txt"
	start(t, b, doortest.Options{}).expect(201, "PUT", "/"+name, text.String())
	door, made := together(t, b, nil, 4, func(door node, _ int) int { return door.status("POST", name+"/append", "more\n") })
	if got := door.expect(200, "GET", "/"+name, ""); made != 4 || got != text.String()+strings.Repeat("more\n", 4) {
		t.Errorf("after %d appends, %d bytes have become %d", made, text.Len(), len(got))
	}
}

// pages compares listings with the twin's, over names that S3 and the door order differently.
func pages(t *testing.T, b fsrules.Bucket) {
	live, model := start(t, b, doortest.Options{}), node{doortest.Start(t, twin.Door(), doortest.Options{}), t}
	paths := []string{"m/x", "m-/x", "m-0990/x", "m-0990.d/y/z", "n"}
	for i := range 1020 {
		paths = append(paths, fmt.Sprintf("m-%04d.txt", i))
	}
	var all sync.WaitGroup
	for some := range slices.Chunk(paths, 130) {
		all.Go(func() {
			for _, path := range some {
				if live.status("PUT", path, "") != 201 || model.status("PUT", path, "") != 201 {
					t.Errorf("%s was not written", path)
				}
			}
		})
	}
	all.Wait()
	first, next := model.page("")
	afters := []string{"", next, "m", "m/x", "m-", "m-0990", "m-0990.d/y", "zz"}
	for random := rand.New(rand.NewPCG(1, 2)); len(afters) < 12; {
		afters = append(afters, first[random.IntN(len(first))])
	}
	for _, after := range afters {
		query := "?after=" + url.QueryEscape(after)
		if got, want := live.expect(200, "GET", query, ""), model.expect(200, "GET", query, ""); got != want || next == "" {
			t.Errorf("after %q: got %.200s, want %.200s", after, got, want)
		}
	}
}
