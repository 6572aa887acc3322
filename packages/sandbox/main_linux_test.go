package sandbox

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// actName is the name under which the test binary does one act and exits.
const actName = "sandbox-test-act"

func TestMain(m *testing.M) {
	Enter()
	if os.Args[0] != actName {
		os.Exit(m.Run())
	}
	if err := acts[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Println(err)
		os.Exit(3)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// site is a host of a test's own: a folder with a home, a workspace and state.
type site struct {
	*testing.T
	Host
	root string
}

func newSite(t *testing.T) site {
	dir, err := os.MkdirTemp("", "sb") // short, for sockets
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	root, err := filepath.EvalSymlinks(dir)
	s := site{T: t, root: root, Host: Host{
		Paths: hostpath.Resolver{Home: root + "/home", Dir: root + "/home/work"},
		State: root + "/home/state", Homes: root + "/home/state/homes", ID: "test", ABI: max(LandlockABI(), 1),
	}}
	must(t, err, os.MkdirAll(s.Paths.Dir, 0o755), os.Mkdir(s.State, 0o700))
	return s
}

func (s site) file(name string) string {
	path := s.Paths.Expand(name)
	must(s.T, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("text"), 0o644))
	return path
}

var namespaces = sync.OnceValue(TryNamespaces)

// eachHost runs a test in both modes, on this kernel's Landlock and as on Linux 6.1's.
func eachHost(t *testing.T, test func(site)) {
	for _, bare := range []bool{false, true} {
		for _, abi := range slices.Compact([]int{LandlockABI(), 2}) {
			t.Run(fmt.Sprintf("bare=%v,abi=%d", bare, abi), func(t *testing.T) {
				if LandlockABI() < 2 {
					testskip.Missing(t, "Landlock ABI 2")
				} else if !bare && namespaces() != nil {
					testskip.Missing(t, "user namespaces")
				}
				s := newSite(t)
				s.Bare, s.ABI = bare, abi
				test(s)
			})
		}
	}
}

const (
	read  = policy.AccessRead
	write = policy.AccessWrite
)

func grant(path string, access ...policy.Access) policy.Mount {
	return policy.Mount{Kind: policy.MountBind, Path: path, Access: access}
}

// confinement has the system and the workspace, and then more.
func confinement(more ...policy.Mount) policy.Confinement {
	c := policy.Confinement{Workspace: ".", Network: policy.Netns{Kind: policy.NetnsPrivate}, Seccomp: []policy.Filter{policy.FilterBase}}
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64"} {
		c.Mounts = append(c.Mounts, grant(dir, read, policy.AccessExec))
	}
	c.Mounts = append(c.Mounts, grant(".", read, write),
		policy.Mount{Kind: policy.MountProc, Path: "/proc", Access: []policy.Access{read}},
		policy.Mount{Kind: policy.MountDev, Path: "/dev", Access: []policy.Access{read, write, policy.AccessDevice}})
	c.Mounts = append(c.Mounts, more...)
	return c
}

func (s site) bind(c policy.Confinement) *Plan {
	s.Helper()
	plan, err := Bind(c, s.Host)
	must(s.T, err)
	return plan
}

// start starts an act in a sandbox, and returns its output.
func (s site) start(c policy.Confinement, act ...string) (*Sandbox, io.Reader) {
	s.Helper()
	null, err1 := os.Open(os.DevNull)
	output, theirs, err2 := os.Pipe()
	must(s.T, err1, err2)
	defer null.Close()
	defer theirs.Close()
	s.Cleanup(func() { output.Close() })
	box, err := s.bind(c).Build(Command{Program: Self, Args: append([]string{actName}, act...), Files: []*os.File{null, blocking(theirs), theirs}})
	must(s.T, err)
	s.Cleanup(box.Close)
	must(s.T, box.Start(nil))
	return box, output
}

func blocking(f *os.File) *os.File {
	f.Fd()
	return f
}

// inside returns an act's status and output.
func (s site) inside(c policy.Confinement, act ...string) (int, string) {
	s.Helper()
	box, output := s.start(c, act...)
	exit, err := box.Wait()
	box.Close()
	text, _ := io.ReadAll(output)
	must(s.T, err)
	return exit.Code, strings.TrimSpace(string(text))
}

func (s site) works(c policy.Confinement, act ...string) {
	s.Helper()
	if status, text := s.inside(c, act...); status != 0 {
		s.Errorf("%q ends with status %d: %s", act, status, text)
	}
}

// refuses checks that an act fails in the sandbox, and then works outside it.
func (s site) refuses(c policy.Confinement, act ...string) {
	s.Helper()
	if status, text := s.inside(c, act...); status != 3 {
		s.Errorf("%q is not refused: status %d, %s", act, status, text)
	}
	control := &exec.Cmd{Path: Self, Args: append([]string{actName}, act...), Dir: s.Paths.Dir}
	if text, err := control.CombinedOutput(); err != nil {
		s.Errorf("%q fails outside too: %s", act, text)
	}
}
