package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// One more import in package early, or in what it uses, would make it wait for most of the others.
func TestTheHeadStartIsAheadOfPackageOS(t *testing.T) {
	trace := world(t).Sh("GODEBUG=inittrace=1 sharness-ai --version").OK().Stderr
	if before, _, found := strings.Cut(trace, "init os @"); !found || !strings.Contains(before, "/internal/early @") {
		t.Errorf("the packages initialise in this order:\n%s", trace)
	}
}

// orphans runs its arguments, and prints how many processes they left to it.
const orphans = `
import ctypes, os, subprocess, sys
SET_CHILD_SUBREAPER: int = 36
assert ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
count: int = 0
try:
    while os.wait():
        count += 1
except ChildProcessError:
    print(count)
`

func TestAnUnusedHeadStartIsReaped(t *testing.T) {
	w := world(t)
	counted := rig.Need(t, "python3") + " " + w.Write("orphans.py", orphans)
	w.Sh(counted + " sh -c 'sleep 0.1 &'").OK().PrintsOnly("1")
	for _, args := range []string{"contain --help", "contain --no-such-flag", "contain --print -- true", "run --policy absent -- true", "contain -- true"} {
		w.Sh(counted + " sharness-ai " + args).OK().PrintsOnly("0")
	}
}

// The launcher and pid 1 let their own timers fire late.
func TestTheCommandsTimersAreOnTime(t *testing.T) {
	w := world(t)
	w.Contain("cat /proc/self/timerslack_ns").OK().PrintsOnly("50000")
	w.Contain("cat /proc/self/timerslack_ns", "--learn", "learnt.json").OK().PrintsOnly("50000")
}
