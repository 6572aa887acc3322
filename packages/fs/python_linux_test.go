package fsdoor

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

const example = "../../examples/python-fs-node"

func needExample(t *testing.T) {
	t.Helper()
	if exec.Command("/usr/bin/python3", "-c", "import ssl, sys; sys.exit(sys.version_info < (3, 10))").Run() != nil {
		testskip.Missing(t, "Python 3.10 or later as /usr/bin/python3")
	}
	if _, err := os.Stat(example); err != nil {
		testskip.Missing(t, "a checkout of the whole repository")
	}
}

func conformExample(t *testing.T, dir string) conformance.Report {
	t.Helper()
	suite, err := conformance.Parse(vectors)
	must(t, err)
	hash, err := policy.HashJSON(accepts)
	must(t, err)
	program := conformance.Program{Stderr: t.Output(), Command: func() *exec.Cmd { return exec.Command(filepath.Join(dir, "node.py")) }}
	report, err := program.Run(t.Context(), suite, hash)
	must(t, err)
	return report
}

func TestThePythonNodeConforms(t *testing.T) {
	needExample(t)
	t.Parallel()
	doortest.AllHeld(t, conformExample(t, example))
	for copied, original := range map[string]string{"ACCEPTS.json": "ACCEPTS.json", "patterns.json": "../door/secrets/patterns.json"} {
		if !bytes.Equal(readFile(t, filepath.Join(example, copied)), readFile(t, original)) {
			t.Errorf("the example's %s differs from %s", copied, original)
		}
	}
}

func TestConformanceFindsEachFaultInANode(t *testing.T) {
	needExample(t)
	t.Parallel()
	faults := []struct{ vector, file, from, to string }{
		{"append only", "rows.py", `w.get("append_only")`, "False"},
		{"a secret split across two appends", "door.py", "tail + body", "body"},
		{"it accepts the door's contract", "ACCEPTS.json", "Read a file.", "Read."},
		{"a role without an edge is refused", "node.py", `in config["peers"]`, `in [*config["peers"], "stranger"]`},
		{"each request has one audit line", "launcher.py", `self._send("audit", entry)`, `entry["allowed"] and self._send("audit", entry)`},
		{"a row that it cannot hold stops it", "rows.py", "self.ops and plain", "plain"},
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(example)))
	faulty := map[string]bool{}
	for _, f := range faults {
		path := filepath.Join(dir, f.file)
		must(t, os.WriteFile(path, []byte(strings.Replace(string(readFile(t, path)), f.from, f.to, 1)), 0o600))
		faulty[f.vector] = true
	}
	report := conformExample(t, dir)
	for _, result := range report.Results {
		if (result.Outcome == conformance.Refused) != faulty[result.Name] {
			t.Errorf("%s: %s %s", result.Name, result.Outcome, result.Reason)
		}
	}
	if report.Held() || report.Count(conformance.Refused) != len(faults) {
		t.Errorf("%d results are refused, want %d", report.Count(conformance.Refused), len(faults))
	}
}
