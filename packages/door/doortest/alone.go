package doortest

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// Alone is a program that serves alone.
type Alone struct {
	wire.Endpoint
	// Dir is its session's folder.
	Dir string
}

// Serve starts a `serve` command and waits for its first line. The process is
// killed when the test ends.
func Serve(t testing.TB, cmd *exec.Cmd) Alone {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadBytes('\n')
	must(t, err)
	var alone Alone
	must(t, json.Unmarshal(line, &alone.Endpoint))
	alone.Dir = filepath.Dir(alone.CA)
	return alone
}
