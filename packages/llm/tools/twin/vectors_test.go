//go:build linux

package twin

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// TestMain lets the test binary stand in for the node's program.
func TestMain(m *testing.M) {
	if startup.Launched() {
		Main()
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestVectors(t *testing.T) {
	program := conformance.Program{Command: func() *exec.Cmd { return exec.Command(must(os.Executable())) }, Stderr: t.Output()}
	doortest.AllHeld(t, must(program.Run(t.Context(), must(conformance.Parse(Door().Vectors)), must(Door().Hello()).Accepts)))
}

func TestAcceptsIsTheDoors(t *testing.T) {
	if !bytes.Equal(must(os.ReadFile("ACCEPTS.json")), Door().Accepts) {
		t.Error("ACCEPTS.json differs from the door's")
	}
}
