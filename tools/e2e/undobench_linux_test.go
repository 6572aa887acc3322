//go:build slow

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func milliseconds(took []time.Duration, quantile float64) float64 {
	slices.Sort(took)
	return took[int(quantile*float64(len(took)-1))].Seconds() * 1000
}

// BenchmarkCheckpoint times a launch and exit in an unchanged workspace, in turn with two walks
// by find: one that looks at each file, as a checkpoint must, and one that only lists names.
func BenchmarkCheckpoint(b *testing.B) {
	for _, files := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			w := rig.New(b)
			w.Sh(fmt.Sprintf(`perl -e 'for $d (1..%d) { mkdir $d %% 100; mkdir $p = $d %% 100 . "/$d"; for (1..20) { open F, ">$p/file-$_.txt"; print F "$_\n" } }'; sync`, files/20)).OK()
			launch := []string{rig.Binary(), "contain", "--quiet", "--", "/bin/true"}
			var peak int64
			run := func(argv []string) time.Duration {
				cmd, start := w.Command(argv[0], argv[1:]...), time.Now()
				if err := cmd.Run(); err != nil {
					b.Fatal(argv, err)
				}
				took := time.Since(start)
				peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				return took
			}
			first := run(launch)
			peak = 0
			took := map[string][]time.Duration{}
			for b.Loop() {
				for unit, argv := range map[string][]string{"ms/launch": launch, "ms/find-stat": {"find", ".", "-size", "+1G"}, "ms/find-names": {"find", "."}} {
					took[unit] = append(took[unit], run(argv))
				}
			}
			for unit, times := range took {
				b.ReportMetric(milliseconds(times, 0.5), unit)
			}
			b.ReportMetric(first.Seconds()*1000, "ms/first")
			b.ReportMetric(float64(peak)/1024, "MiB")
		})
	}
}

// BenchmarkPlantedSetting times, inside, how long a setting stays in .git/config after it is renamed into place, as git does it.
func BenchmarkPlantedSetting(b *testing.B) {
	const program = `python3 -c '
import os, time
time.sleep(1)
for n in range(15):
    open(".git/next", "w").write(open(".git/config").read() + f"[alias]\nplant{n} = !true\n")
    os.rename(".git/next", ".git/config")
    start = time.perf_counter()
    while "plant" in open(".git/config").read():
        time.sleep(0.0005)
    print(int((time.perf_counter() - start) * 1e9))
    time.sleep(0.1)'`
	for _, files := range []int{100, 100_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			w := rig.New(b)
			w.Sh(fmt.Sprintf("git init -q; for d in $(seq %d); do mkdir $d; (cd $d; seq 100 | xargs touch); done; git add -A; sync", files/100)).OK()
			var took []time.Duration
			for b.Loop() {
				for line := range strings.FieldsSeq(w.Contain(program).OK().Stdout) {
					nanoseconds, _ := strconv.Atoi(line) // the program prints nothing else
					took = append(took, time.Duration(nanoseconds))
				}
			}
			b.ReportMetric(milliseconds(took, 0.5), "ms/median")
			b.ReportMetric(milliseconds(took, 1), "ms/worst")
		})
	}
}
