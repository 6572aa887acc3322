package door_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// TestMain lets the test binary be the echo door's programs, by their names.
func TestMain(m *testing.M) {
	switch d := echo(); filepath.Base(os.Args[0]) {
	case "sharness-ai-echo":
		door.Door{Name: "sharness.echo", Accepts: d.Accepts, Emits: d.Emits}.Main()
	case "sharness-ai-echo-plain":
		d.Main()
	}
	m.Run()
}

type programs struct {
	t   *testing.T
	dir string
}

func install(t *testing.T) programs {
	t.Helper()
	if runtime.GOOS == "windows" {
		testskip.OtherMode(t, "needs symlinks and signals")
	}
	p := programs{t, t.TempDir()}
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, p.dir+"/sharness-ai-echo"))
	must(t, os.Symlink(self, p.dir+"/sharness-ai-echo-plain"))
	return p
}

func (p programs) command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.dir+"/sharness-ai-echo", args...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + p.dir, "XDG_STATE_HOME=" + p.dir}
	cmd.Stdin = strings.NewReader("piped")
	return cmd
}

func (p programs) expect(status int, want string, args ...string) {
	p.t.Helper()
	cmd := p.command(args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) {
		p.t.Errorf("%q: exit %d with %s; want %d with %s", args, cmd.ProcessState.ExitCode(), out, status, want)
	}
}

func TestServeHelloAndCall(t *testing.T) {
	p := install(t)
	must(t, os.WriteFile(p.dir+"/body", []byte("filed"), 0o600))
	for _, listen := range []string{"localhost:0", "unix:door.sock"} {
		cmd := p.command("serve", "--target", "plain", "--listen", listen)
		dir := doortest.Serve(t, cmd).Dir
		p.expect(0, `"name":"sharness.echo.plain"`, "hello", "--session", dir)
		for body, want := range map[string]string{"hi": "hi", "-": "piped", "@body": "filed", "--5": "--5"} {
			p.expect(0, `"app a `+want+`"`, "call", "--session", dir, "put", "/v0/say/a", body)
		}
		p.expect(1, "403: only the launcher", "call", "GET", "/v0/log", "--session", dir)
		p.expect(1, "still running", "serve", "--target", "plain", "--session", dir)
		must(t, cmd.Process.Signal(os.Interrupt))
		must(t, cmd.Wait())
		p.expect(1, "has no echo door", "hello", "--session", dir)
		if r, err := audit.Verify(filepath.Join(dir, audit.FileName)); err != nil || r.State != audit.Closed || r.Allowed != 5 || r.Refused != 1 {
			t.Errorf("the log: %+v, %v", r, err)
		}
	}
	if sessions, err := audit.Sessions(p.dir + "/sharness-ai"); err != nil || len(sessions) != 2 {
		t.Errorf("sessions: %v, %v", sessions, err)
	}
}

func TestASessionOutlivesAKilledDoorAndKeepsItsPolicy(t *testing.T) {
	p := install(t)
	serve := []string{"serve", "--target", "plain", "--session", "s", "--listen", "unix:door.sock"}
	cmd := p.command(serve...)
	cert := doortest.Serve(t, cmd).Cert
	before, err := os.ReadFile(cert)
	must(t, err)
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	p.expect(1, "did not answer", "call", "--session", "s", "GET", "/v0/hello")
	must(t, os.WriteFile(p.dir+"/rows.json", []byte(`{"pbp":1,"id":"other","rows":[]}`), 0o600))
	p.expect(1, "bound to another policy", append(serve, "--policy", "rows.json")...)
	doortest.Serve(t, p.command(serve...))
	p.expect(0, `"id":"no-rows"`, "call", "--session", "s", "GET", "/v0/policy")
	if after, _ := os.ReadFile(cert); string(after) != string(before) {
		t.Error("the app's certificate changed")
	}
}

func TestMisuse(t *testing.T) {
	p := install(t)
	must(t, os.WriteFile(p.dir+"/rows.json", []byte(`{"pbp":1,"id":"x","rows":[{"resource":"/","op":"shout"}]}`), 0o600))
	p.expect(0, `"name":"sharness.echo"`, "hello")
	p.expect(0, "Usage:", "serve", "--help")
	p.expect(2, "name a command")
	p.expect(2, "unknown flag", "serve", "--frob")
	p.expect(2, "needs --target", "serve")
	p.expect(69, "sharness.echo.fancy is not installed", "serve", "--target", "fancy")
	p.expect(2, "loopback", "serve", "--target", "plain", "--listen", "0.0.0.0:0")
	p.expect(1, "cannot hold the row", "serve", "--target", "plain", "--policy", "rows.json")
	p.expect(1, "none.json", "serve", "--target", "plain", "--policy", "none.json")
	p.expect(1, "the root", "serve", "--target", "plain", "--root", "none")
	p.expect(2, "no session", "call", "GET", "/v0/hello")
	p.expect(2, "missing", "call", "GET")
	if sessions, _ := audit.Sessions(p.dir + "/sharness-ai"); len(sessions) != 0 {
		t.Errorf("a door that never served left %v", sessions)
	}
}
