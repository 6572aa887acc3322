//go:build guest

package inside

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	forkLoop  = `n=0; while [ $n -lt 40 ]; do sleep 1000 & n=$((n+1)); done; echo finished`
	memoryHog = `dd if=/dev/zero of=/dev/null bs=200M count=1; echo finished`
)

// starter starts a command in some cgroup.
type starter func(argv ...string) *rig.Process

func (start starter) contain(script string, flags ...string) *rig.Process {
	return start(slices.Concat([]string{rig.Binary(), "contain", "--verbose"}, flags, []string{"--", "sh", "-ec", script})...)
}

// holdsCaps also checks that none of the sandbox's cgroups is left, even after a kill.
func (start starter) holdsCaps(t *testing.T, w *rig.World) {
	start.contain(forkLoop, "--pids", "20").Wait().Fails().Says("cgroup v2", "fork").Omits("finished")
	start.contain(memoryHog, "--memory", "64").Wait().Exits(137).Says("cgroup v2", "out of memory").Omits("finished")
	start.contain(forkLoop+"; "+memoryHog, "--pids", "100", "--memory", "400").Wait().OK().Prints("finished\nfinished").Omits("out of memory")

	made := func() string { return w.Sh("find /sys/fs/cgroup -name 'sharness-*' 2>/dev/null || :").Text() }
	launcher := start.contain("echo running now; sleep 1000", "--pids", "20", "--memory", "64")
	launcher.Await("running now\n")
	if made() == "" {
		t.Fatal("it made no cgroup")
	}
	launcher.Signal(syscall.SIGKILL)
	launcher.Ended()
	rig.Await(t, "the cgroups to go", func() bool { return made() == "" })
}

func withSystemd(w *rig.World) *rig.World {
	return w.With(fmt.Sprint("XDG_RUNTIME_DIR=/run/user/", w.UID))
}

func TestCapsInAScopeOfItsOwnMaking(t *testing.T) {
	eachMode(t, func(t *testing.T, w *rig.World, _ bool) {
		starter(func(argv ...string) *rig.Process { return withSystemd(w).Start(argv[0], argv[1:]...) }).holdsCaps(t, w)
	})
}

func TestCapsUnderSystemdRun(t *testing.T) {
	eachMode(t, func(t *testing.T, w *rig.World, _ bool) {
		scope := []string{"--user", "--scope", "--quiet", "-p", "Delegate=yes", "env", "-u", "XDG_RUNTIME_DIR"}
		starter(func(argv ...string) *rig.Process {
			return withSystemd(w).Start("systemd-run", append(scope, argv...)...)
		}).holdsCaps(t, w)
	})
}

// No systemd clears up here, and each launch needs the cgroup as it was before the last.
func TestCapsInACgroupDelegatedByHand(t *testing.T) {
	root := rig.NewRoot(t)
	own := "/sys/fs/cgroup" + strings.TrimPrefix(strings.TrimSpace(root.Read("/proc/self/cgroup")), "0::")
	root.In(own).Sh(`mkdir tests; for pid in $(cat cgroup.procs); do echo $pid >tests/cgroup.procs || :; done; echo +memory +pids >cgroup.subtree_control`).OK()
	eachMode(t, func(t *testing.T, w *rig.World, bare bool) {
		dir := filepath.Join(own, strconv.FormatBool(bare))
		root.For(t).Sh(fmt.Sprintf("mkdir %s; cd %[1]s; chown %d . cgroup.procs cgroup.subtree_control", dir, w.UID)).OK()
		starter(func(argv ...string) *rig.Process {
			p := w.Start("sh", append([]string{"-c", `read moved; exec "$@"`, "sh"}, argv...)...)
			if err := os.WriteFile(dir+"/cgroup.procs", []byte(strconv.Itoa(p.PID())), 0); err != nil {
				t.Fatal(err)
			}
			p.Send("moved")
			return p
		}).holdsCaps(t, w)
	})
}

func TestCapsWithoutACgroup(t *testing.T) {
	eachMode(t, func(_ *testing.T, w *rig.World, _ bool) {
		w.Contain(forkLoop, "--pids", "10", "--verbose").Fails().Says("RLIMIT_NPROC", "fork").Omits("finished")
		w.Contain(memoryHog, "--memory", "64").Fails().Says("the cap is per process").Omits("finished")
		w.Contain(forkLoop + "; " + memoryHog).OK().Prints("finished\nfinished")
	})
}
