package disk_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/fs/disk"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// TestMain lets the test binary be the node, or a process confined like it.
func TestMain(m *testing.M) {
	switch os.Args[0] {
	case "node":
		disk.Door().Main()
	case "confined":
		attempt := func(folder string) bool { return errors.Is(os.WriteFile(folder+"/f", nil, 0o600), fs.ErrPermission) }
		fmt.Println(attempt(os.Args[2]), disk.Door().Confine(os.Args[1]), attempt(os.Args[1]), attempt(os.Args[2]))
	default:
		m.Run()
	}
}

func as(name string, args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", args...)
	cmd.Args[0] = name
	return cmd
}

func needLandlock(t *testing.T) {
	t.Helper()
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		testskip.Missing(t, "Landlock")
	}
}

func serve(t *testing.T, root, session string, more ...string) (*exec.Cmd, *wire.Client) {
	t.Helper()
	needLandlock(t)
	cmd := as("node", append([]string{"serve", "--root", root, "--session", session}, more...)...)
	client, err := wire.Open(doortest.Serve(t, cmd).Dir, "fs")
	must(t, err)
	t.Cleanup(client.Close)
	return cmd, client
}

func TestLandlockLeavesOnlyTheRoot(t *testing.T) {
	needLandlock(t)
	out, err := as("confined", t.TempDir(), t.TempDir()).CombinedOutput()
	if want := "false <nil> false true\n"; err != nil || string(out) != want {
		t.Errorf("denied before, error, denied inside, denied outside: got %s, want %s", out, want)
	}
}

func TestTheProgramConforms(t *testing.T) {
	suite, err := conformance.Parse(disk.Door().Vectors)
	must(t, err)
	hello, err := disk.Door().Hello()
	must(t, err)
	report, err := conformance.Program{Stderr: t.Output(), Command: func() *exec.Cmd { return as("node") }}.Run(t.Context(), suite, hello.Accepts)
	must(t, err)
	doortest.AllHeld(t, report)
}

func TestServingAloneIsConfinedAndHidesItsOwnFiles(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(root+"/rows.json", []byte(`{"pbp":1,"id":"x","rows":[]}`), 0o600))
	cmd, client := serve(t, root, root+"/session", "--policy", root+"/rows.json")
	if status := string(read(t, fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))); !strings.Contains(status, "NoNewPrivs:\t1") {
		t.Error("the process has not confined itself")
	}
	for path, want := range map[string]int{"a/b": 201, "session/audit.jsonl": 403, "rows.json": 403} {
		resp, err := client.Do(t.Context(), "PUT", "/v0/files/"+path, strings.NewReader(strings.Repeat("x", 100_000)))
		must(t, err)
		if resp.StatusCode != want {
			t.Errorf("%s: got %d, want %d", path, resp.StatusCode, want)
		}
	}
	must(t, cmd.Process.Signal(os.Interrupt), cmd.Wait())
}

func TestADoorKilledInMidUploadLeavesTheOldFileAndNoOther(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(root+"/f", []byte("old"), 0o600))
	cmd, client := serve(t, root, t.TempDir())
	body, feed := io.Pipe()
	go func() {
		_, _ = feed.Write(make([]byte, 32<<20)) // more than the sockets hold, so the door has spooled some
		_ = cmd.Process.Kill()
		feed.Close()
	}()
	if _, err := client.Do(t.Context(), "PUT", "/v0/files/f", body); err == nil {
		t.Fatal("a killed door answered")
	}
	if got := tree(t, root); !slices.Equal(got, []string{"f"}) || string(read(t, root, "f")) != "old" {
		t.Errorf("the root holds %v", got)
	}
}
