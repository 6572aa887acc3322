//go:build slow

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// oneOfMany is launch number $1. Most kinds take something of the host's that must be given back.
const oneOfMany = `case $(($1 % 20)) in
0|10) sharness-ai contain --quiet $SITE -- $FETCH | grep -q served ;;
1) sharness-ai contain --quiet --memory 256 --pids 50 -- true ;;
2) sharness-ai contain --quiet --review -- true ;;
3) sharness-ai contain --quiet --secrets TOKEN@https://site.test -- true ;;
4) sharness-ai contain --quiet -- sh -c 'setsid sh -c "sleep 1000; :" "$0" &' "$PWD" ;;
5) sharness-ai contain --quiet -- no-such-program 2>/dev/null || [ $? = 127 ] ;;
6) sharness-ai contain --quiet --write ./absent -- true 2>/dev/null || [ $? = 125 ] ;;
7|17) sharness-ai run --quiet --policy policy.json -- true ;;
*) sharness-ai contain --quiet --sites site.test -- true ;;
esac
echo done`

func TestAThousandLaunchesLeaveNothing(t *testing.T) {
	inOneMode(t)
	var d delegated
	if _, err := os.Stat("/sys/fs/cgroup/pids"); err == nil {
		d = delegate(t)
	} else {
		d.World = world(t)
	}
	w, machine := traced(t, d.World), rig.NewMachine(t)
	var site *rig.Site
	machine.Do(func() { site = w.HTTP("site.test", rig.Text("served")) })
	w.Write("policy.json", w.Sharness("contain", "--print", "--", "true").OK().Stdout)
	w.Write("fetch", get(site.Name, site.Port))
	w.World = w.With("SITE="+strings.Join(site.Flags(), " "), "FETCH=sh fetch", "TOKEN="+canary)

	r := machine.Start(w.World, "sh", "-ec", `for dir in `+strings.Join(d.dirs, " ")+`; do echo $$ >"$dir/cgroup.procs"; done
		seq 1000 | xargs -P 50 -n 1 sh -ec "$0" launch`, oneOfMany).Wait()
	if done := strings.Count(r.Stdout, "done\n"); done != 1000 || site.Requests() != 100 || r.Stderr != "" {
		t.Fatalf("%d launches did as they should, with %d requests\n%s", done, site.Requests(), r.Stderr)
	}
	if left := append(w.processes(), d.children()...); left != nil {
		t.Errorf("these are left: %q", left)
	}
	w.leavesNothing(t)
	sockets := machine.Start(w.World, "ss", "-Hanxtu", "exclude", "time-wait").Wait().OK().Text()
	if strings.Contains(sockets, "\n") || !strings.Contains(sockets, ":"+port(site)) {
		t.Errorf("want only the site's own socket, got\n%s", sockets)
	}
	w.Sh(`find ~ -type s -o -name '.draft-*'; find ` + w.State("v1/reviews") + ` ` + w.State("v1/inputs/writers") + ` -type f`).OK().PrintsOnly("")
	w.Sh("ls -A").OK().PrintsOnly("fetch\npolicy.json")
	if closed := strings.Count(w.Sharness("log", "verify").OK().Stdout, ": closed: "); closed != 950 {
		t.Errorf("%d logs are closed, want one for each launch that was not refused", closed)
	}
}

// crowd opens 1,000 connections, makes 10 requests on each, and waits to be looked
// at before it closes them; ten times over.
const crowd = `
import resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (2000, 2000))
site = (socket.gethostbyname("site.test"), int(sys.argv[1]))
def get(connections, path):
    for i, c in enumerate(connections):
        c.sendall(b"GET /%d/%d HTTP/1.1\r\nHost: site.test:%d\r\n\r\n" % (path, i, site[1]))
    for c in connections:
        answer = b""
        while not answer.endswith(b"served"):
            answer += c.recv(4096) or sys.exit("closed after %r" % answer)
for wave in range(10):
    connections = [socket.create_connection(site) for _ in range(1000)]
    for request in range(10):
        get(connections, wave * 10 + request)
    print("wave", wave, flush=True)
    input()
    for c in connections:
        c.close()
print("closed", flush=True)
input()
`

func TestADoorsMemoryStaysFlat(t *testing.T) {
	inOneMode(t)
	w := traced(t, world(t))
	site := w.HTTP("site.test", rig.Text("served"))
	launcher := w.StartContain(`exec `+rig.Need(t, "python3")+` `+w.Write("crowd.py", crowd)+` `+port(site), site.Flags()...)
	held := map[string][]int{} // KiB after each wave
	pids := map[string]int{"the launcher": launcher.PID()}
	for wave := range 10 {
		launcher.Await(fmt.Sprintln("wave", wave))
		pids["the door"] = doorProcess(launcher, netDoor)
		for name, pid := range pids {
			_, rest, _ := strings.Cut(w.Read(fmt.Sprintf("/proc/%d/status", pid)), "RssAnon:")
			kib, _ := strconv.Atoi(strings.Fields(rest)[0])
			held[name] = append(held[name], kib)
		}
		if open := descriptors(pids["the door"]); open < 1000 {
			t.Fatalf("the door has %d descriptors for 1,000 connections", open)
		}
		launcher.Send("")
	}
	launcher.Await("closed\n")
	for name, kib := range held {
		t.Logf("%s held %d KiB", name, kib)
		if early, late := max(kib[1], kib[2], kib[3]), min(kib[8], kib[9]); late > early+early/5+4096 {
			t.Errorf("%s grew from %d KiB to %d", name, early, late)
		}
		rig.Await(t, name+" to close its descriptors", func() bool { return descriptors(pids[name]) < 100 })
	}
	launcher.Send("")
	launcher.Wait().OK()
	if site.Requests() != 100_000 {
		t.Errorf("the site had %d requests", site.Requests())
	}
}

func descriptors(pid int) int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // none, once it has ended
	return len(open)
}
