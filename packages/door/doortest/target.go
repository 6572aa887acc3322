package doortest

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

// Main is a TestMain that lets the test binary stand in for a node's program.
func Main(m *testing.M, d door.Door) {
	if startup.Launched() {
		d.Main()
	}
	os.Exit(m.Run())
}

// ConformTarget holds a target to its door: the ACCEPTS.json in its folder is the
// door's, and its program passes the door's vectors. It needs [Main].
func ConformTarget(t *testing.T, d door.Door) {
	t.Helper()
	if accepts, err := os.ReadFile("ACCEPTS.json"); err != nil || !bytes.Equal(accepts, d.Accepts) {
		t.Error("ACCEPTS.json differs from the door's", err)
	}
	self, err := os.Executable()
	must(t, err)
	suite, err := conformance.Parse(d.Vectors)
	must(t, err)
	hello, err := d.Hello()
	must(t, err)
	program := conformance.Program{Command: func() *exec.Cmd { return exec.Command(self) }, Stderr: t.Output()}
	report, err := program.Run(t.Context(), suite, hello.Accepts)
	must(t, err)
	AllHeld(t, report)
}
