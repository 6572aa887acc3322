package rig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// unusedID is the user and group of a world when the tests run as root. It has no account.
const unusedID = 4321

// World is one user's files and environment, for one test.
type World struct {
	// Root holds Home, which holds Workspace. The user owns all three.
	Root, Home, Workspace string
	// Dir is where commands start: at first, the workspace.
	Dir      string
	UID, GID int
	Env      []string
	// Host is the kind of machine that commands find themselves on.
	Host Host

	t testing.TB
}

// New returns the world of a user who is not root.
func New(t testing.TB) *World {
	t.Helper()
	if os.Getuid() == 0 {
		return newWorld(t, unusedID, unusedID)
	}
	return newWorld(t, os.Getuid(), os.Getgid())
}

// NewRoot returns a world of root's, or skips the test if the tests are not root.
func NewRoot(t testing.TB) *World {
	t.Helper()
	if os.Getuid() != 0 {
		testskip.OtherMode(t, "this test runs only as root")
	}
	return newWorld(t, 0, 0)
}

func newWorld(t testing.TB, uid, gid int) *World {
	t.Helper()
	if os.Getenv(suiteVariable) == "" {
		t.Fatal("TestMain must call rig.Main")
	}
	root, err := os.MkdirTemp(os.Getenv(suiteVariable), "w")
	w := &World{Root: root, Home: root + "/home", Workspace: root + "/home/work", Dir: root + "/home/work", UID: uid, GID: gid, t: t}
	w.must(err)
	t.Cleanup(func() { removeAll(root) })
	w.must(os.Chown(root, uid, gid))
	w.Mkdir(w.Workspace)
	w.Env = []string{"HOME=" + w.Home, "USER=ada", "LANG=C.UTF-8", "SHELL=/bin/sh", "PATH=" + strings.Join(searchPath(), ":")}
	if Bare() && canWrap() {
		w.Host = NoUserNamespaces
	}
	return w
}

func (w *World) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// On returns the same world on another kind of machine.
func (w *World) On(host Host) *World {
	w.t.Helper()
	if !canWrap() {
		testskip.Missing(w.t, "user namespaces, to make the host "+string(host))
	}
	other := *w
	other.Host = host
	return &other
}

// For returns the same world for a subtest.
func (w *World) For(t testing.TB) *World {
	other := *w
	other.t = t
	return &other
}

// In returns the same world with another working directory.
func (w *World) In(dir string) *World {
	other := *w
	other.Dir = w.Path(dir)
	return &other
}

// With returns the same world with more variables, each NAME=VALUE.
func (w *World) With(variables ...string) *World {
	other := *w
	other.Env = slices.Concat(w.Env, variables)
	return &other
}

// WithPath returns the same world with a folder at the front of PATH.
func (w *World) WithPath(dir string) *World {
	return w.With("PATH=" + w.Path(dir) + ":" + strings.Join(w.path(), ":"))
}

func (w *World) path() (path []string) {
	for _, variable := range w.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			path = filepath.SplitList(value)
		}
	}
	return path
}

// Path makes a path absolute, as every method here does: "~/" is the home, and
// anything else starts at Dir.
func (w *World) Path(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(w.Home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Dir, path)
}

// State returns a path in SHarness's state folder.
func (w *World) State(path string) string {
	return filepath.Join(w.Home, ".local/state/sharness-ai", path)
}

// Mkdir makes a folder of the user's, with its parents, and returns its path.
func (w *World) Mkdir(path string) string {
	w.t.Helper()
	path = w.Path(path)
	if !w.Exists(path) {
		w.Mkdir(filepath.Dir(path))
		w.must(os.Mkdir(path, 0o755))
		w.must(os.Chown(path, w.UID, w.GID))
	}
	return path
}

// Write makes a file of the user's, with its parents, and returns its path.
func (w *World) Write(path, text string) string {
	w.t.Helper()
	return w.write(path, text, 0o644)
}

// Program is [World.Write] for an executable file.
func (w *World) Program(path, text string) string {
	w.t.Helper()
	return w.write(path, text, 0o755)
}

func (w *World) write(path, text string, mode os.FileMode) string {
	w.t.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	syscall.ForkLock.RLock() // a child that held the file open would make it "busy"
	defer syscall.ForkLock.RUnlock()
	w.must(os.WriteFile(path, []byte(text), mode))
	w.must(os.Chown(path, w.UID, w.GID))
	return path
}

// Read returns a file's text.
func (w *World) Read(path string) string {
	w.t.Helper()
	text, err := os.ReadFile(w.Path(path))
	w.must(err)
	return string(text)
}

// Exists reports whether there is anything at a path, even a broken link.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// Holds fails the test unless the host's file has exactly this text.
func (w *World) Holds(path, want string) {
	w.t.Helper()
	if got := w.Read(path); got != want {
		w.t.Fatalf("%s holds %q, want %q", path, got, want)
	}
}

// Lacks fails the test if the host has anything at a path.
func (w *World) Lacks(path string) {
	w.t.Helper()
	if w.Exists(path) {
		w.t.Fatalf("%s exists", path)
	}
}
