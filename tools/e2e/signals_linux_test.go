package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestSignalsReachTheCommand(t *testing.T) {
	w := world(t)
	for name, signal := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "USR1": syscall.SIGUSR1} {
		trapping := w.StartContain(`trap 'echo trapped; exit 7' ` + name + `; echo ready; while :; do sleep 0.1; done`)
		trapping.Await("ready")
		trapping.Signal(signal)
		trapping.Ended().Exits(7).Prints("trapped")

		plain := w.StartContain(`echo ready; exec sleep 1000`)
		plain.Await("ready")
		plain.Signal(signal)
		plain.Ended().Exits(128 + int(signal))
	}
}

func TestSignalsKilledLauncherLeavesNothing(t *testing.T) {
	w := world(t)
	site := w.HTTP("site.test", rig.Text("served"))
	launcher := w.StartContain(`(setsid sh -c 'trap "" HUP TERM; echo detached; sleep 1000' &); `+get(site.Name, site.Port)+`; sleep 1000`, site.Flags()...)
	launcher.Await("detached")
	launcher.Await("served")
	family := launcher.Descendants()
	if len(family) < 3 || doorProcess(launcher, netDoor) == 0 {
		t.Fatalf("want the app, its daemon and the door, got %v", family)
	}
	launcher.Signal(syscall.SIGKILL)
	launcher.Ended().Exits(137)
	for pid, argv := range family {
		rig.Await(t, strings.Join(argv, " ")+" to end", func() bool { return !rig.Alive(pid) })
	}
	if strings.Contains(w.Read("/proc/self/mountinfo"), w.Root) {
		t.Error("a mount survives")
	}
	w.Sh("find " + filepath.Dir(w.Home) + " -type s").OK().PrintsOnly("")
	w.Sh("ls -A").OK().PrintsOnly("")
	w.Contain(get(site.Name, site.Port), site.Flags()...).OK().Prints("served")
}
