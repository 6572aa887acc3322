package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

func TestDoorTranscripts(t *testing.T) {
	example, err := filepath.Abs("../../examples/python-fs-node")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/doors",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"await": awaitOutput},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("EXAMPLE", example)
			return os.Mkdir(env.Getenv("HOME"), 0o700)
		},
		Condition: func(name string) (bool, error) {
			if os.Getenv("CI") == "true" {
				return true, nil // so what is missing fails
			}
			switch name {
			case "curl":
				_, err := exec.LookPath("curl")
				return err == nil, nil
			case "landlock":
				return sandbox.LandlockABI() > 0, nil
			case "python":
				return exec.Command("/usr/bin/python3", "-c", "import ssl, sys; sys.exit(sys.version_info < (3, 10))").Run() == nil, nil
			}
			return false, os.ErrInvalid
		},
	})
}

// awaitOutput is "await PATTERN COMMAND...": it repeats a command until its output matches.
func awaitOutput(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("no output matched %q", args[0])
}
