package stage

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// The two ways to [Command.Exec], as mains of the test binary.
const aloneName, supervisedName = "test-alone", "test-supervised"

func TestMain(m *testing.M) {
	Enter(map[string]Main{aloneName: runAlone, supervisedName: runSupervised})
	os.Exit(m.Run())
}

func receiveCommand(owner *wire.Conn) (*Command, error) {
	m, _, err := owner.Receive()
	if err != nil {
		return nil, err
	}
	return NewCommand(m.Spec, nil, nil)
}

func runAlone(owner *wire.Conn, _ int) error {
	c, err := receiveCommand(owner)
	if err != nil {
		return err
	}
	return c.Exec(nil)
}

func runSupervised(owner *wire.Conn, inherited int) error {
	helper, err := StartHelper(inherited)
	if err != nil {
		return err
	}
	c, err := receiveCommand(owner)
	if err != nil {
		return err
	}
	return Supervisor{Command: c, Helper: helper, EndAll: func() {}}.Run(owner)
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// shell returns a spec that runs a script, and may read the system and more.
func shell(t *testing.T, script string, more ...spec.Rule) *spec.Spec {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		testskip.Missing(t, "Landlock")
	}
	s := &spec.Spec{ABI: abi, Dir: "/", Program: "sh", Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Rules: more}
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/proc"} {
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			s.Rules = append(s.Rules, spec.Rule{Path: real, Dir: true, Rights: spec.Read | spec.Exec})
		}
	}
	return s
}

// run returns what the command printed, or why it did not start.
func run(t *testing.T, route string, s *spec.Spec) (string, error) {
	output, err := os.CreateTemp(t.TempDir(), "")
	must(t, err)
	defer output.Close()
	p, err := spawn.Start(route, []*os.File{output, output, output}, &syscall.SysProcAttr{})
	must(t, err)
	defer p.Conn.Close()
	must(t, p.Conn.Send(wire.Message{Kind: wire.Mapped}), p.Conn.Send(wire.Message{Kind: wire.Build, Spec: s}))
	_, failure := p.Conn.Expect(wire.Started)
	p.Wait()
	if failure != nil && !errors.Is(failure, io.EOF) {
		return "", failure
	}
	text, err := os.ReadFile(output.Name())
	must(t, err)
	return string(text), nil
}

func eachRoute(t *testing.T, test func(t *testing.T, route string)) {
	for _, route := range []string{aloneName, supervisedName} {
		t.Run(route, func(t *testing.T) { test(t, route) })
	}
}

func TestEveryRouteEndsInTheSameState(t *testing.T) {
	eachRoute(t, func(t *testing.T, route string) {
		s := shell(t, "cat /proc/self/status; echo data=$(ulimit -d) dir=$(pwd) fds=$(ls /proc/self/fd)")
		s.Dir, s.Rlimits.DataBytes = "/usr", 4<<30
		text, err := run(t, route, s)
		must(t, err)
		for _, want := range []string{
			"NoNewPrivs:\t1\n", "Seccomp:\t2\n", "CapPrm:\t0000000000000000\n", "CapEff:\t0000000000000000\n", "CapAmb:\t0000000000000000\n",
			"data=4194304 dir=/usr fds=0 1 2 3\n", // the last is that of ls
		} {
			if !strings.Contains(text, want) {
				t.Errorf("no %q in:\n%s", want, text)
			}
		}
	})
}

func TestEveryRouteAppliesLandlock(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	file := dir + "/file"
	must(t, err, os.WriteFile(file, []byte("content"), 0o644))
	eachRoute(t, func(t *testing.T, route string) {
		for want, rules := range map[string][]spec.Rule{"Permission denied": nil, "content": {{Path: file, Rights: spec.Read}}} {
			if text, err := run(t, route, shell(t, "cat "+file, rules...)); err != nil || !strings.Contains(text, want) {
				t.Errorf("got %q, %v, want %q", text, err, want)
			}
		}
	})
}

func TestNothingRunsIfAStepFails(t *testing.T) {
	eachRoute(t, func(t *testing.T, route string) {
		for want, change := range map[string]func(*spec.Spec){
			"no seccomp filter":  func(s *spec.Spec) { s.Filters = []policy.Filter{"absent"} },
			"in Landlock":        func(s *spec.Spec) { s.Rules = append(s.Rules, spec.Rule{Path: "/absent", Rights: spec.Read}) },
			"too many levels of": func(s *spec.Spec) { s.Dir = "/proc/self/cwd" },
			"no such file":       func(s *spec.Spec) { s.Program = "absent" },
			"permission denied":  func(s *spec.Spec) { s.Rules = nil },
		} {
			s := shell(t, "echo ran")
			change(s)
			if text, err := run(t, route, s); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %q, %v, want %q", text, err, want)
			}
		}
	})
	s := shell(t, "echo ran", spec.Rule{Path: "/absent", Rights: spec.Read, Optional: true})
	if text, err := run(t, aloneName, s); err != nil || text != "ran\n" {
		t.Errorf("with an optional rule: %q, %v", text, err)
	}
	s.Filters = []policy.Filter{spec.FilterRenames}
	if _, err := run(t, aloneName, s); err == nil || !strings.Contains(err.Error(), "no supervisor") {
		t.Errorf("with calls to hand over: %v", err)
	}
}

func TestLookPath(t *testing.T) {
	plain, runnable := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(plain+"/tool", nil, 0o644), os.WriteFile(runnable+"/tool", nil, 0o755), os.Mkdir(plain+"/folder", 0o755))
	for _, c := range []struct {
		name, path, want string
		err              error
	}{
		{"tool", plain + ":" + runnable, runnable + "/tool", nil},
		{"tool", plain, "", wire.ExecError{Errno: unix.EACCES}},
		{"folder", plain, "", wire.ExecError{Errno: unix.ENOENT}},
		{"./absent", "", "./absent", nil},
	} {
		if got, err := lookPath(c.name, []string{"PATH=" + c.path}); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
