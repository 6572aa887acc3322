//go:build slow

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// traceable is a world with its own copy of the binary, so that its processes can be
// told from other tests'. A command that may be left behind has the world's root
// among its arguments.
type traceable struct {
	*rig.World
	binary string
}

func traced(t *testing.T, w *rig.World) traceable {
	t.Helper()
	if os.Getuid() != 0 {
		testskip.Missing(t, "root, to look into sealed processes")
	}
	binary := w.Program(w.Root+"/bin/sharness-ai", w.Read(rig.Binary()))
	return traceable{w.WithPath(filepath.Dir(binary)), binary}
}

// inOneMode skips the second run of a heavy test.
func inOneMode(t *testing.T) {
	t.Helper()
	rig.SkipIfBare(t, "this test runs with namespaces only")
}

func (w traceable) processes() (found []string) {
	own, _ := os.Stat(w.binary)
	dirs, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, dir := range dirs {
		program, _ := os.Stat(dir + "/exe") // neither is there once it has ended
		line, _ := os.ReadFile(dir + "/cmdline")
		if os.SameFile(own, program) || strings.Contains(string(line), w.Root) {
			found = append(found, fmt.Sprintf("%s %q", dir, line))
		}
	}
	return found
}

// leavesNothing waits for the world's processes to end. With them go their
// descriptors and namespaces.
func (w traceable) leavesNothing(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); w.processes() != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("processes are left: %q", w.processes())
		}
	}
	if strings.Contains(w.Read("/proc/self/mountinfo"), w.Root) {
		t.Error("a mount is left")
	}
}
