package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// canary is text that must never cross the sandbox's edge.
const canary = "canary-7f3a91"

// system is the part of a v0 or level-3 policy's list that lets a shell run.
const system = `"/usr", "/bin", "/lib", "/lib64"`

// writePolicy writes a policy outside the workspace. In text, $WORK and $HOME are the world's.
func writePolicy(w *rig.World, name, text string) string {
	return w.Write(filepath.Join(w.Root, name), strings.NewReplacer("$WORK", w.Workspace, "$HOME", w.Home, "$SYSTEM", system).Replace(text))
}

// get returns a command that makes an HTTP request with nothing but bash.
func get(host string, port int) string {
	return fmt.Sprintf(`bash -ec 'exec 3<>/dev/tcp/%s/%d; printf "GET / HTTP/1.1\r\nHost: %[1]s:%[2]d\r\nConnection: close\r\n\r\n" >&3; cat <&3; echo'`, host, port)
}

// refused checks a launch that printed "started" if it did: status 125 and one
// message, with at most a hint after it.
func refused(t *testing.T, r *rig.Result, words ...string) {
	t.Helper()
	r.Exits(125).PrintsOnly("").Says(words...)
	message, hint, _ := strings.Cut(strings.TrimSuffix(r.Stderr, "\n"), "\n")
	if !strings.HasPrefix(message, "sharness-ai: ") || hint != "" && (!strings.HasPrefix(hint, "hint: ") || strings.Contains(hint, "\n")) {
		t.Fatalf("want one message and at most one hint\n%s", r)
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// savedChain is what `explain --format json` prints.
type savedChain struct {
	Levels []struct {
		Level    int             `json:"level"`
		Hash     string          `json:"hash"`
		Document json.RawMessage `json:"document"`
	} `json:"levels"`
}

func explain(t *testing.T, w *rig.World, file string) savedChain {
	t.Helper()
	return decode[savedChain](t, w.Sharness("explain", "--format", "json", file).OK().Stdout)
}

// verdict is a door's line in an audit log.
type verdict struct {
	Role, Resource, Row string
	Allowed             bool
}

// verdicts returns the doors' lines from all of a world's audit logs.
func verdicts(t *testing.T, w *rig.World) (lines []verdict) {
	t.Helper()
	logs, _ := filepath.Glob(w.State("sessions/*/*.jsonl")) // the pattern is well formed
	for _, log := range logs {
		for line := range strings.Lines(w.Read(log)) {
			if entry := decode[struct{ Entry *verdict }](t, line).Entry; entry != nil {
				lines = append(lines, *entry)
			}
		}
	}
	return lines
}

// doorProcess returns the id of the node with that exec name beneath a launcher, or 0.
func doorProcess(launcher *rig.Process, exec string) int {
	for pid, argv := range launcher.Descendants() {
		if argv[0] == exec {
			return pid
		}
	}
	return 0
}

func port(site *rig.Site) string { return strconv.Itoa(site.Port) }
