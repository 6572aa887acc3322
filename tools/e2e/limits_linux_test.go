package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// Both are bounded, so that a cap which fails does the machine no harm.
const (
	forkLoop  = `n=0; while [ $n -lt 300 ]; do sleep 1000 & n=$((n+1)); done; echo finished`
	memoryHog = `dd if=/dev/zero of=/dev/null bs=300M count=1; echo finished`
)

// delegated is a user with cgroups of version 1, made beneath the tests' own.
// Version 2 is tested in tools/guest.
type delegated struct {
	*rig.World
	dirs []string
}

func delegate(t *testing.T) delegated {
	d := delegated{World: world(t)}
	if os.Getuid() != 0 {
		testskip.OtherMode(t, "only root can delegate a cgroup of version 1")
	} else if d.Exists("/sys/fs/cgroup/cgroup.controllers") {
		testskip.OtherMode(t, "this host has only cgroups of version 2, which tools/guest tests")
	}
	for line := range strings.Lines(d.Read("/proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if fields[1] != "memory" && fields[1] != "pids" {
			continue
		}
		dir, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup", fields[1], fields[2]), "e2e-")
		if err != nil {
			break
		}
		t.Cleanup(func() { rig.Await(t, dir+" to empty", func() bool { return os.Remove(dir) == nil }) })
		for _, path := range []string{dir, dir + "/cgroup.procs"} {
			if err := os.Chown(path, d.UID, d.GID); err != nil {
				t.Fatal(err)
			}
		}
		d.dirs = append(d.dirs, dir)
	}
	if len(d.dirs) != 2 {
		testskip.Missing(t, "to write memory and pids cgroups of version 1")
	}
	return d
}

func (d delegated) start(script string, flags ...string) *rig.Process {
	enter := `for dir in ` + strings.Join(d.dirs, " ") + `; do echo $$ >"$dir/cgroup.procs"; done; exec sharness-ai contain --verbose "$@"`
	return d.Start("sh", append(append([]string{"-ec", enter, "sh"}, flags...), "--", "sh", "-ec", script)...)
}

func (d delegated) children() (found []string) {
	for _, dir := range d.dirs {
		matches, _ := filepath.Glob(dir + "/sharness-*") // the pattern is well formed
		found = append(found, matches...)
	}
	return found
}

func TestLimitsByCgroup(t *testing.T) {
	d := delegate(t)
	d.start(forkLoop, "--pids", "20").Wait().Fails().Says("cgroup v1", "fork").Omits("finished")
	d.start(forkLoop).Wait().OK().Prints("finished")
	d.start(memoryHog, "--memory", "64").Wait().Exits(137).Says("cgroup v1", "out of memory", "64 MB").Omits("finished")
	d.start(memoryHog, "--memory", "512").Wait().OK().Prints("finished").Omits("out of memory")
	if left := d.children(); left != nil {
		t.Errorf("cgroups are left: %q", left)
	}
}

func TestLimitsLeaveNoCgroupAfterAKill(t *testing.T) {
	d := delegate(t)
	launcher := d.start(`setsid sleep 1000 & echo ready; sleep 1000`, "--pids", "20", "--memory", "64")
	launcher.Await("ready\n")
	if made := d.children(); len(made) != 2 {
		t.Fatalf("want a cgroup for each cap, got %q", made)
	}
	launcher.Signal(syscall.SIGKILL)
	launcher.Ended().Exits(137)
	rig.Await(t, "the cgroups to go", func() bool { return d.children() == nil })
}

func TestLimitsByRlimit(t *testing.T) {
	w := world(t)
	if !strings.Contains(w.Contain("true", "--verbose", "--pids", "1000").OK().Stderr, "RLIMIT_NPROC") {
		testskip.Missing(t, "a user who can write no cgroup")
	}
	w.Contain(memoryHog, "--memory", "64").Fails().Says("the cap is per process", "memory exhausted").Omits("finished")
	w.Contain(memoryHog, "--memory", "512").OK().Prints("finished")
	w.Contain(forkLoop, "--pids", "20").Fails().Says("fork").Omits("finished")
	w.Contain(forkLoop).OK().Prints("finished")
}

// A command with caps is started in another way than one without.
func TestLimitsKeepTheTerminal(t *testing.T) {
	term := world(t).Terminal()
	term.Enter(`sharness-ai contain --memory 512 -- sh -c 'echo "tty-$((6*7))" >/dev/tty && tty'`)
	term.Await("tty-42")
	term.Await("/dev/pts/")
}
