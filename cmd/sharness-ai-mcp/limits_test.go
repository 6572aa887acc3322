package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestTheLengthOfALine(t *testing.T) {
	for size, fails := range map[int]bool{4 << 20: false, 4<<20 + 1: true} {
		if got := joinLines(strings.NewReader(strings.Repeat("x", size-1)+"\n"), minResult); got.IsError != fails {
			t.Errorf("%d bytes with the line's end: failed is %v", size, got.IsError)
		}
	}
}

func TestATextPastTheSixteenthIsARecord(t *testing.T) {
	l := &lines{limit: minResult}
	for n := 1; n <= 17; n++ {
		l.add(fmt.Appendf(nil, `{"text%d":"a"}`, n))
		if len(l.texts) != min(n, 16) || (l.records != nil) != (n > 16) {
			t.Errorf("of %d: %d texts, and the records %q", n, len(l.texts), l.records)
		}
	}
}

func TestAToolsNameIsCutPast40Characters(t *testing.T) {
	taken, door := names{}, strings.Repeat("d", 35)
	if got := taken.choose(door, "read"); got != door+"_read" {
		t.Errorf("at the limit: %s", got)
	}
	if got := taken.choose(door, "reads"); got != door+"_read_2" {
		t.Errorf("past it: %s", got)
	}
}

func TestAStreamAtItsEdge(t *testing.T) {
	line := strings.Repeat("x", 1<<20-1) + "\n"
	for more, fails := range map[string]bool{"": false, "\n": true} {
		var parts []io.Reader
		for range 64 {
			parts = append(parts, strings.NewReader(line))
		}
		if got := joinLines(io.MultiReader(append(parts, strings.NewReader(more))...), minResult); got.IsError != fails {
			t.Errorf("64 MiB and %q: failed is %v", more, got.IsError)
		}
	}
}

func TestAMessageAtItsEdge(t *testing.T) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for size, fits := range map[int]bool{16 << 20: true, 16<<20 + 1: false} {
		cmd := command(t, "mcp", "--session", t.TempDir())
		var stderr strings.Builder
		cmd.Stderr = &stderr
		in, err := cmd.StdinPipe()
		must(t, err)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, _ = io.WriteString(in, strings.Repeat(" ", size-len(ping))+ping+"\n") // a refusal shows in the exit
		answer, _ := bufio.NewReader(out).ReadString('\n')
		must(t, in.Close())
		if err := cmd.Wait(); strings.Contains(answer, `"result"`) != fits || !fits && (err == nil || stderr.Len() == 0) {
			t.Errorf("%d bytes: got %q, %v and %q", size, answer, err, &stderr)
		}
	}
}
