package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// patience is how long anything may take. It is generous, because a loaded
// machine must not look like a fault.
const patience = 2 * time.Minute

// Bare reports whether a new [World] has no user namespaces: because the run asks
// for that, or because this host gives none.
func Bare() bool { return os.Getenv("SHARNESS_TEST_MODE") == "bare" || !canWrap() }

// searchPath is the PATH of a world: the system's folders, then those that have
// the caller's go and node, if other users can reach them.
var searchPath = sync.OnceValue(func() []string {
	path := []string{filepath.Dir(Binary()), "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	for _, program := range []string{"go", "node"} {
		if found, err := exec.LookPath(program); err == nil && strings.HasPrefix(found, "/") && reachable(found) {
			path = append(path, filepath.Dir(found))
		}
	}
	return path
})

func reachable(path string) bool {
	for ; os.Getuid() == 0 && path != "/"; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

func lookPath(path []string, program string) string {
	for _, dir := range path {
		if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return found
		}
	}
	return ""
}

// Need returns where a world finds a program. Without it the test is skipped, or in CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	found := lookPath(searchPath(), program)
	if found == "" {
		testskip.Missing(t, program)
	}
	return found
}

// NeedOffline guards a test that runs a program which might call out by itself.
func NeedOffline(t testing.TB) {
	t.Helper()
	if os.Getenv(offlineVariable) == "" {
		testskip.Missing(t, "a network namespace of its own")
	}
}

// SkipIfBare skips a test in the bare mode, which CI runs beside the full one. A host
// that has no namespaces though that mode was not asked for fails in CI.
func SkipIfBare(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("SHARNESS_TEST_MODE") == "bare" {
		testskip.OtherMode(t, why)
	} else if !canWrap() {
		testskip.Missing(t, "user namespaces")
	}
}

// Await returns when done does, and fails the test if that takes minutes.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !eventually(done) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
