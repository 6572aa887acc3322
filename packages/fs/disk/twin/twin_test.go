package twin

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVectors(t *testing.T) { doortest.Conform(t, Door(), "", Door().Vectors) }

func TestAcceptsIsTheDoors(t *testing.T) {
	if !bytes.Equal(read(t, "ACCEPTS.json"), Door().Accepts) {
		t.Error("ACCEPTS.json differs from the door's")
	}
}

func TestTheRootIsUntouched(t *testing.T) {
	file := filepath.Join(t.TempDir(), "real")
	if err := os.WriteFile(file, []byte("host"), 0o600); err != nil {
		t.Fatal(err)
	}
	doortest.Conform(t, Door(), filepath.Dir(file), read(t, "vectors/twin.json"))
	if got := string(read(t, file)); got != "host" {
		t.Errorf("the host's file now holds %q", got)
	}
}

func TestAFullTwinFailsAndRecovers(t *testing.T) {
	node := doortest.Start(t, sized(250_000), doortest.Options{})
	body := strings.Repeat("x", 100_000)
	for _, step := range []struct {
		method, path, body string
		status             int
	}{
		{"PUT", "a", body, 201}, {"PUT", "b", body, 502}, {"POST", "a/append", body, 502}, {"GET", "b", "", 404},
		{"DELETE", "a", "", 204}, {"PUT", "b", body, 201},
	} {
		if status, answer := node.Call(step.method, "/v0/files/"+step.path, step.body); status != step.status {
			t.Fatalf("%s %s: got %d %s, want %d", step.method, step.path, status, answer, step.status)
		}
	}
}
