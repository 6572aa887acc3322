//go:build slow

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// timer is a shell that runs each line that it is sent, and says how many microseconds that took.
const timer = `exec bash -c 'while read -r n line; do echo $n >>edited; start=$EPOCHREALTIME; $line >/dev/null || exit; end=$EPOCHREALTIME; echo "took $((${end/./} - ${start/./})) in run $n."; done'`

// pause lets the disk and the door finish with the command before, as they do while an agent thinks.
const pause = 150 * time.Millisecond

// BenchmarkGitGuard runs each command in turn outside, in a sandbox without the guard, and
// under the guard, on one repository of 10,000 files.
func BenchmarkGitGuard(b *testing.B) {
	// Git has the least to do in this one, so the guard's share is greatest.
	b.Run("flat", func(b *testing.B) {
		benchmarkGit(b, func(i int) string { return fmt.Sprintf("d%d/f%d", i%100, i/100) })
	})
	b.Run("nested", func(b *testing.B) {
		benchmarkGit(b, func(i int) string {
			return fmt.Sprintf("package%d/module%d/part%d/source_file_%d.go", i/1000, i/100%10, i/10%10, i%10)
		})
	})
}

func benchmarkGit(b *testing.B, name func(i int) string) {
	w := rig.NewRoot(b)
	w.Write("~/.gitconfig", identity+"[gc]\nauto = 0\n")
	for i := range 10000 {
		w.Write(name(i), strconv.Itoa(i))
	}
	w.Sh("ln -s " + name(0) + " edited; git init -q; git add -A; git commit -qm first; git gc -q; sync -f .; sleep 1; git status").OK()
	w.Contain(`grep -q "/.git fuse " /proc/mounts`).OK()
	shells, n := map[string]*rig.Process{"direct": w.Start("sh", "-c", timer), "unguarded": w.StartContain(timer, "--unguarded-git"), "guarded": w.StartContain(timer)}, 0
	inShell := func(line string) func(side string) time.Duration {
		return func(side string) time.Duration {
			n++
			time.Sleep(pause)
			shells[side].Send(fmt.Sprint(n, " ", line))
			said := shells[side].Await(fmt.Sprintf(" in run %d.", n))
			micros, _ := strconv.Atoi(strings.Fields(said[strings.LastIndex(said, "took "):])[1])
			return time.Duration(micros) * time.Microsecond
		}
	}
	launch := func(command ...string) func(side string) time.Duration {
		return func(side string) time.Duration {
			cmd := w.Command(rig.Binary(), slices.Concat([]string{"contain", "--quiet", "--sites", "example.com", fmt.Sprint("--unguarded-git=", side == "unguarded"), "--"}, command)...)
			if side == "bubblewrap" {
				cmd = w.Command(rig.Need(b, "bwrap"), append(strings.Fields("--unshare-all --ro-bind / / --dev /dev --proc /proc"), command...)...)
			}
			cmd.Stderr = os.Stderr
			start := time.Now()
			if err := cmd.Run(); err != nil {
				b.Fatal(err)
			}
			return time.Since(start)
		}
	}
	compareSides(b, "status", inShell("git status"), "direct", "unguarded", "guarded")
	compareSides(b, "commit", inShell("git commit -qam more"), "direct", "unguarded", "guarded")
	compareSides(b, "launch", launch("/bin/true"), "bubblewrap", "unguarded", "guarded")
	compareSides(b, "first-use", launch("git", "rev-parse", "HEAD"), "unguarded", "guarded")
}

// compareSides reports each side's median, and the last as a multiple of the first.
func compareSides(b *testing.B, name string, run func(side string) time.Duration, sides ...string) {
	b.Run(name, func(b *testing.B) {
		times := make([][]time.Duration, len(sides))
		for b.Loop() {
			for i, side := range sides {
				times[i] = append(times[i], run(side))
			}
		}
		ms := make([]float64, len(sides))
		for i, side := range sides {
			ms[i] = slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() * 1000
			b.ReportMetric(ms[i], "ms-"+side)
		}
		b.ReportMetric(ms[len(ms)-1]/ms[0], "times")
		b.ReportMetric(0, "ns/op")
	})
}
