package sandbox

import (
	"os"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func TestTheProcessThatTellsTheModeRunsThePlan(t *testing.T) {
	if namespaces() != nil || LandlockABI() < 1 {
		testskip.Missing(t, "user namespaces and Landlock")
	}
	s, c := newSite(t), confinement()
	command := Command{Program: "/bin/sh", Args: []string{"sh", "-c", "exit 7"}, Files: []*os.File{os.Stderr, os.Stderr, os.Stderr}}
	first, err := StartInit(c, command)
	must(t, err)
	pid := first.child.PID
	command.Init = first
	box, err := s.bind(c).Build(command)
	must(t, err)
	defer box.Close()
	first.Close() // it is the sandbox's by now
	must(t, box.Start(nil))
	if exit, err := box.Wait(); err != nil || exit.Code != 7 || processOf(box).child.PID != pid {
		t.Errorf("got %+v, %v from process %d, want status 7 from %d", exit, err, processOf(box).child.PID, pid)
	}
}

func TestReachOfARelativePathIsNothing(t *testing.T) {
	plan := newSite(t).bind(confinement())
	for _, path := range []string{"", ".", "usr", "a/b", "../a"} {
		if r := plan.Reach(path); r.Read || r.Write || r.Exec {
			t.Errorf("%q: got %+v", path, r)
		}
	}
}
