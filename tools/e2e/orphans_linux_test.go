package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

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

func TestALaunchLeavesNoOrphan(t *testing.T) {
	w := world(t)
	counted := rig.Need(t, "python3") + " " + w.Write("orphans.py", orphans)
	w.Sh(counted + " sh -c 'sleep 0.1 &'").OK().PrintsOnly("1")
	for _, args := range []string{"contain --help", "contain --no-such-flag", "contain --print -- true", "run --policy absent -- true", "contain -- true"} {
		w.Sh(counted + " sharness-ai " + args).OK().PrintsOnly("0")
	}
}
