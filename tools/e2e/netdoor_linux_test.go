package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const netDoor = "sharness-ai-net-direct"

func TestNetworkUnlistedHostIsRefusedAndNamed(t *testing.T) {
	w := world(t)
	site := w.HTTP("site.test", rig.Text("served"))
	// The other name is pinned to the same server, so only the list keeps it out.
	flags, other := site.Flags("--resolve", "other.test=127.0.0.1"), get("other.test", site.Port)
	w.Contain(other, flags...).Omits("served").Says("refused other.test", "--sites other.test")
	w.Contain(other, append(flags, "--quiet")...).Omits("served", "sharness-ai: refused")
	if site.Requests() != 0 {
		t.Fatal("a refused request reached the server")
	}
	w.Contain(other, append(flags, "--sites", "other.test:"+port(site))...).OK().Prints("served").Omits("refused")
}

func TestNetworkWildcard(t *testing.T) {
	w := world(t)
	site := w.HTTP("api.site.test", rig.Text("served"))
	flags := []string{"--sites", "*.site.test:" + port(site), "--resolve", "api.site.test=127.0.0.1,apisite.test=127.0.0.1"}
	w.Contain(get("api.site.test", site.Port), flags...).OK().Prints("served")
	w.Contain(get("apisite.test", site.Port), flags...).Omits("served").Says("refused apisite.test")
}

func TestNetworkOneHostPortOnly(t *testing.T) {
	w := world(t)
	listed, unlisted := w.HTTP("localhost", rig.Text("first")), w.HTTP("localhost", rig.Text("second"))
	for _, host := range []string{"localhost", "127.0.0.1"} {
		w.Contain(get(host, listed.Port)).Fails()
		w.Contain(get(host, listed.Port), "--sites", listed.Address()).OK().Prints("first")
		w.Contain(get(host, unlisted.Port), "--sites", listed.Address()).Fails()
		w.Sh(get(host, unlisted.Port)).OK().Prints("second")
	}
}

func TestAuditHasOneLinePerVerdict(t *testing.T) {
	w := world(t)
	site := w.HTTP("site.test", rig.Text("served"))
	allowed := get(site.Name, site.Port) + "; "
	w.Contain(strings.Repeat(allowed, 3)+get("localhost", site.Port)+" || :", site.Flags()...).OK()
	var got []string
	for _, v := range verdicts(t, w) {
		host, _, _ := strings.Cut(v.Resource, ":")
		got = append(got, fmt.Sprint(v.Role, " ", host, " ", v.Allowed))
	}
	slices.Sort(got)
	if want := append([]string{"net/direct /v0/hello true", "net/direct localhost false"}, slices.Repeat([]string{"net/direct site.test true"}, 3)...); !slices.Equal(got, want) {
		t.Fatalf("the log has %q, want %q", got, want)
	}
}

func TestNetDoorStartsOnFirstUseAndIsConfined(t *testing.T) {
	w := world(t).With("API_TOKEN=" + canary)
	site := w.HTTP("site.test", rig.Text("served"))
	launcher := w.StartContain("echo ready; read go; "+get(site.Name, site.Port)+"; read end", site.Flags()...)
	launcher.Await("ready")
	if doorProcess(launcher, netDoor) != 0 {
		t.Fatal("the door runs before its first use")
	}
	launcher.Send("go")
	launcher.Await("served")
	pid := doorProcess(launcher, netDoor)
	if pid == 0 {
		t.Fatalf("no door among %v", launcher.Descendants())
	}
	door, outside := "/proc/"+strconv.Itoa(pid), "/proc/"+strconv.Itoa(launcher.PID())
	for _, want := range []string{"NoNewPrivs:\t1", "Seccomp:\t2", "CapEff:\t0000000000000000"} {
		if !strings.Contains(w.Read(door+"/status"), want) {
			t.Errorf("the door's status lacks %q", want)
		}
	}
	if os.Getuid() == 0 { // the door lets nobody else look
		if strings.Contains(w.Read(door+"/environ"), canary) || !strings.Contains(w.Read(outside+"/environ"), canary) {
			t.Error("want the caller's environment in the launcher and not in the door")
		}
		if !rig.Bare() && (w.Exists(door+"/root"+w.Workspace) || !w.Exists(outside+"/root"+w.Workspace)) {
			t.Error("want the workspace in the launcher's root and not in the door's")
		}
	}
	launcher.Send("end")
	launcher.Wait().OK()
	rig.Await(t, "the door to end", func() bool { return !rig.Alive(pid) })
}

func TestNetDoorThatDiesFailsClosed(t *testing.T) {
	w := world(t)
	site := w.HTTP("site.test", rig.Text("served"))
	request := get(site.Name, site.Port)
	launcher := w.StartContain(request+"; read go; "+request, site.Flags()...)
	launcher.Await("served")
	killDoor(t, launcher, netDoor)
	launcher.Await("sharness.net.direct has stopped")
	launcher.Send("go")
	launcher.Wait().Fails()
	if site.Requests() != 1 {
		t.Fatalf("the server had %d requests, want only the first", site.Requests())
	}
}

func killDoor(t *testing.T, launcher *rig.Process, exec string) {
	t.Helper()
	pid := doorProcess(launcher, exec)
	if pid == 0 {
		t.Fatalf("no %s among %v", exec, launcher.Descendants())
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
}
