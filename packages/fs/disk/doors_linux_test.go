package disk_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/fs/disk"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func severalDoors(t *testing.T, where *policy.Where) (root string, doors []*doortest.Node) {
	root = t.TempDir()
	for range 3 {
		doors = append(doors, doortest.Start(t, disk.Door(), doortest.Options{Root: root, Rows: []policy.Row{{Resource: "/", Op: policy.OpAny, Where: where}}}))
	}
	return root, doors
}

func TestAppendersThroughSeveralDoorsLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(17, 1))
	root, doors := severalDoors(t, nil)
	for round := range 40 {
		name := []string{"log", "new/folder/log"}[random.IntN(2)]
		name = strings.Replace(name, "new", fmt.Sprint("new", round), 1) + fmt.Sprint(round)
		var want []string
		var appenders sync.WaitGroup
		for appender := range 2 + random.IntN(4) {
			var lines []string
			for i := range 1 + random.IntN(3) { // each size is appended in another way
				lines = append(lines, fmt.Sprintln(appender, i, strings.Repeat("x", []int{1, 1, 5000, 70_000}[random.IntN(4)])))
			}
			want = append(want, lines...)
			appenders.Go(func() {
				for _, line := range lines {
					if status, answer := doors[appender%len(doors)].Call("POST", "/v0/files/"+name+"/append", line); status != http.StatusCreated {
						t.Error(status, answer)
					}
				}
			})
		}
		appenders.Wait()
		text, _ := os.ReadFile(filepath.Join(root, name))
		if got := slices.Sorted(strings.Lines(string(text))); !slices.Equal(got, want) {
			t.Fatalf("round %d: the file has %d lines of %d", round, len(got), len(want))
		}
	}
}

func TestOfSeveralDoorsOneCreatesAFileThatIsAppendOnly(t *testing.T) {
	root, doors := severalDoors(t, &policy.Where{AppendOnly: true})
	for round := range 30 {
		name, statuses := fmt.Sprint("log", round), make([]int, len(doors))
		var writers sync.WaitGroup
		for i, door := range doors {
			writers.Go(func() { statuses[i], _ = door.Call("PUT", "/v0/files/"+name, fmt.Sprint(i)) })
		}
		writers.Wait()
		text, _ := os.ReadFile(filepath.Join(root, name))
		for i, status := range statuses {
			if (status == http.StatusCreated) != (string(text) == fmt.Sprint(i)) {
				t.Fatalf("the doors answered %v, and the file has %q", statuses, text)
			}
		}
	}
}
