package e2e

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestADoorThatMeetsTheProcessLimitIsTriedAgain(t *testing.T) {
	d := delegate(t)
	site := d.HTTP("site.test", rig.Text("served"))
	pids := d.dirs[slices.IndexFunc(d.dirs, func(dir string) bool { return d.Exists(dir + "/pids.max") })]
	limit := func(most string) {
		if err := os.WriteFile(pids+"/pids.max", []byte(most), 0); err != nil {
			t.Fatal(err)
		}
	}
	// The script forks nothing once it is ready, so the door is what meets the limit.
	script := strings.Replace(get(site.Name, site.Port), "'exec 3", "'echo ready; read -r go; exec 3", 1)
	launcher := d.start("exec "+strings.Replace(script, "cat <&3", "read -r status <&3; echo $status", 1), site.Flags()...)
	launcher.Await("ready\n")
	current, _ := strconv.Atoi(strings.TrimSpace(d.Read(pids + "/pids.current")))
	limit(strconv.Itoa(current + 3)) // room for a thread of the launcher's, and not for a door
	launcher.Send("go")
	launcher.Await("cannot start while the limit on processes is met")
	limit("max")
	launcher.Wait().OK().Prints("200 OK").Omits("has stopped")
}

func TestThePrivateFoldersShareTheCapOnMemory(t *testing.T) {
	w := world(t)
	rig.SkipIfBare(t, "without namespaces no private folder is in memory")
	const fill = "for dir in /tmp /var/tmp /dev/shm ~; do head -c 25M /dev/zero >$dir/f; done; stat -c %a /tmp; ls -A /tmp /"
	w.Contain(fill, "--home", "tmp", "--memory", "200").OK().Prints("1777").Omits(".scratch")
	w.Contain(fill, "--home", "tmp", "--memory", "90").Fails()
}

func TestAClosedStderrLeavesAClosedLog(t *testing.T) {
	w := world(t)
	// The command goes on until the reader has gone, and the launcher then has a refusal to report.
	w.Write("job", "until [ -e gone ]; do sleep 0.01; done; getent hosts other.test; (yes; echo $? >yes-status) | :; exit 7")
	w.Sh(`{ sharness-ai contain --sites a.test -- sh job 2>&1 || echo $? >status; } | { head -1; exec <&-; touch gone; }`).OK()
	w.Holds("status", "7\n")
	w.Holds("yes-status", "141\n")
	w.Sharness("log", "verify").OK().Prints(": closed: ")
}
