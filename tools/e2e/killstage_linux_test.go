//go:build slow

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// killAt returns the arguments with which strace kills whatever makes a call, before
// the call takes effect. With a path, only a call on that path counts.
func killAt(w *rig.World, call, path string) []string {
	args := []string{"-f", "-o", w.Root + "/trace", "-e", "trace=" + call, "-e", "inject=" + call + ":signal=KILL"}
	if path != "" {
		args = append(args, "-P", path)
	}
	return args
}

// buildingCalls are made in this order by a sandbox's processes, and not by the launcher.
func buildingCalls() []string {
	if rig.Bare() {
		return []string{"close_range", "capset", "landlock_add_rule"}
	}
	return []string{"close_range", "fsopen", "move_mount", "pivot_root", "landlock_add_rule", "capset", "landlock_restrict_self"}
}

func TestKillAtEachStageOfALaunch(t *testing.T) {
	w := traced(t, world(t))
	launch := []string{w.binary, "contain", "--quiet", "--sites", "site.test", "--", "touch", w.Path("started")}
	w.Exec("strace", slices.Concat(killAt(w.World, "reboot", ""), launch)...).OK()
	for _, c := range []struct{ stage, call string }{
		{"before the first process", "socketpair"},
		{"before the first process is spoken to", "sendmsg"},
		{"as a grant is recorded", "renameat"},
		{"as the log is begun", "flock"},
	} {
		t.Run("the launcher "+c.stage, func(t *testing.T) {
			w := traceable{w.For(t), w.binary}
			w.Sh("rm -rf started " + w.State("")).OK()
			w.Exec("strace", slices.Concat(killAt(w.World, c.call, ""), launch)...).Exits(137)
			w.Lacks("started")
			w.leavesNothing(t)
			w.Contain("true").OK()
		})
	}
	// Caps add cgroups, and a review adds a process.
	for _, flags := range [][]string{nil, {"--pids", "500"}, {"--review"}} {
		if rig.Bare() && flags != nil {
			continue
		}
		for _, call := range buildingCalls() {
			t.Run(strings.Join(append([]string{"the sandbox at", call}, flags...), " "), func(t *testing.T) {
				w := traceable{w.For(t), w.binary}
				w.Sh("rm -f started").OK()
				r := w.Exec("strace", slices.Concat(killAt(w.World, call, ""), launch[:2], flags, launch[2:])...)
				// Under review, a thread of pid 1 makes this call first.
				if call == "landlock_restrict_self" && !slices.Contains(flags, "--review") {
					r.Exits(137) // this is the process that would have become the command
				} else {
					refused(t, r, "ended while it was being built")
				}
				w.Lacks("started")
				w.leavesNothing(t)
			})
		}
	}
	w.Sharness("review").OK().Omits("touch")
	w.Exec(launch[0], launch[1:]...).OK()
	w.Holds("started", "")
}

func TestKillAtEachStageOfADoorsStart(t *testing.T) {
	w, tracer := traced(t, world(t)), rig.NewRoot(t)
	tracer.Host = rig.ThisHost
	site := w.HTTP("localhost", rig.Text("served")) // a resolver would wait for its lost question
	for _, call := range append(buildingCalls(), "accept4", "reboot") {
		t.Run(call, func(t *testing.T) {
			w := traceable{w.For(t), w.binary}
			launcher := w.Start(w.binary, slices.Concat([]string{"contain", "--sites", site.Address()},
				[]string{"--", "sh", "-ec", "echo ready; read go; " + get(site.Name, site.Port) + " || :; read end"})...)
			launcher.Await("ready\n")
			// The app's processes are already there, so only the door's are followed.
			strace := tracer.For(t).Start("strace", append(killAt(tracer, call, ""), "-p", strconv.Itoa(launcher.PID()))...)
			strace.Await("attached")
			launcher.Send("go")
			want := 0
			if call == "reboot" { // which nothing calls
				want = 1
				launcher.Await("served")
			} else {
				launcher.Await("sharness.net.direct has stopped, so all that goes through it is refused")
			}
			launcher.Send("end")
			if r := launcher.Wait().OK(); site.Requests() != want {
				t.Fatalf("the site had %d requests\n%s", site.Requests(), r)
			}
			strace.Wait()
			w.leavesNothing(t)
		})
	}
}

func TestKillBeforeTheSandboxHasItsCgroups(t *testing.T) {
	inOneMode(t)
	d := delegate(t)
	w := traced(t, d.World)
	w.Sh(`for dir in ` + strings.Join(d.dirs, " ") + `; do echo $$ >"$dir/cgroup.procs"; done
		exec strace ` + strings.Join(killAt(w.World, "mkdirat", w.State("homes")), " ") + ` sharness-ai contain --pids 20 -- true`).Exits(137)
	w.leavesNothing(t)
	if d.children() == nil {
		t.Fatal("the kill did not come between the making of the cgroup and its handing over")
	}
	d.start("true", "--pids", "20").Wait().OK()
	if left := d.children(); left != nil {
		t.Errorf("cgroups are left: %q", left)
	}
}
