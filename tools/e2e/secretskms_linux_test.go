package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

type kmsStatus struct {
	Session, Key, Memory string
	Dumpable, Frozen     bool
	Secrets              []string
}

// kmsSession returns the world's one running session that has a kms.
func kmsSession(t *testing.T, w *rig.World) kmsStatus {
	t.Helper()
	all := decode[[]kmsStatus](t, w.Sharness("kms", "status", "--format", "json").OK().Stdout)
	if len(all) != 1 {
		t.Fatalf("the sessions are %+v", all)
	}
	return all[0]
}

// asking returns a session that sends its token each time ask is called.
func asking(w *rig.World, site *tokenSite, flags ...string) (session *rig.Process, ask func()) {
	session = w.StartContain(`echo ready; while read n; do `+withToken(site.URL)+`; echo "asked $n."; done`, site.bound(flags...)...)
	session.Await("ready")
	asked := 0
	return session, func() {
		asked++
		session.Send(fmt.Sprint(asked))
		session.Await(fmt.Sprintf("asked %d.", asked))
	}
}

// badEnvelopes returns files that a holder of key must refuse, by a word of the refusal.
func badEnvelopes(t *testing.T, w *rig.World, key string) map[string]string {
	t.Helper()
	seal := func(to string, flags ...string) string {
		return w.With("TOKEN=bad").Sharness(append([]string{"kms", "seal", "--to", to, "TOKEN"}, flags...)...).OK().Stdout
	}
	brief := seal(key, "--valid", "1s")
	rig.Await(t, "the envelope to expire", func() bool {
		return w.Sh(fmt.Sprintf("test $(date +%%s) -ge %d", decode[struct{ Expires int64 }](t, brief).Expires)).Exit == 0
	})
	return map[string]string{
		"expired":     w.Write("~/brief", brief),
		"altered":     w.Write("~/changed", strings.Replace(brief, `"expires": `, `"expires": 9`, 1)),
		"another key": w.Write("~/astray", seal(rig.New(t).Sharness("kms", "init").OK().Text())),
	}
}

func TestEnvelopeForALaunch(t *testing.T) {
	w := world(t)
	site := newTokenSite(t, w.HTTPS, "own.test")
	w.Sharness("kms", "public").Exits(1).Says("kms init")
	key := w.Sharness("kms", "init").OK().Text()
	w.Sharness("kms", "init").OK().PrintsOnly(key)
	// Another person, who has only the public key, seals it.
	seal := func() string {
		return w.Write("~/envelope", rig.New(t).Sh("echo "+realToken+" | "+rig.Binary()+" kms seal --stdin TOKEN --to "+key).OK().Omits(realToken).Stdout)
	}
	launch := func(file string) *rig.Result {
		return w.Contain(withToken(site.URL), site.bound("--secret-envelope", file)...)
	}

	file := seal()
	launch(file).OK().Omits(realToken)
	site.got(realToken)
	refused(t, launch(file), "used before")
	for says, file := range badEnvelopes(t, w, key) {
		refused(t, launch(file), says)
	}
	keyFile := w.State("v1/kms/key")
	w.Sh("test -s " + keyFile).OK()
	w.Contain("cat "+keyFile, "--read", "~").Fails()
	file = seal()
	w.Sharness("kms", "destroy", "--host-key").OK()
	refused(t, launch(file), "no key")
}

func TestSecretOfARunningSession(t *testing.T) {
	w := world(t)
	site := newTokenSite(t, w.HTTPS, "own.test")
	session, ask := asking(w.With("TOKEN="+realToken), site)
	status := kmsSession(t, w)
	if status.Dumpable != rig.Bare() || fmt.Sprint(status.Secrets) != "[TOKEN]" {
		t.Errorf("the status is %+v", status)
	}
	ask()
	w.With("TOKEN="+newerToken).Sharness("kms", "seal", "--to", status.Session, "TOKEN").OK()
	ask()
	site.got(realToken, newerToken)

	w.Sharness("kms", "public", "--session", status.Session).OK().PrintsOnly(status.Key)
	file := w.Write("~/envelope", w.Sharness("kms", "seal", "--to", status.Key, "--command", "echo "+realToken, "TOKEN").OK().Stdout)
	w.Sharness("kms", "put", "--session", status.Session, file).OK()
	bad := badEnvelopes(t, w, status.Key)
	bad["used before"] = file
	for says, file := range bad {
		w.Sharness("kms", "put", "--session", status.Session, file).Exits(1).Says(says)
	}
	w.Sharness("kms", "seal", "--from", status.Session, "--to", status.Key, "TOKEN").Exits(1).Says("no row")
	ask()
	site.got(realToken)

	w.Sharness("kms", "destroy", "--session", status.Session, "TOKEN").OK()
	ask()
	site.got()
	session.Wait().OK().Omits(realToken, newerToken).Says("no value for TOKEN")
	w.Sharness("kms", "public", "--session", status.Session).Exits(1).Says("no kms is running")
}

func TestKMSRowsOfThePolicy(t *testing.T) {
	w := world(t)
	site := newTokenSite(t, w.HTTPS, "own.test")
	w = w.With("TOKEN=" + realToken)
	sentence := w.Contain("", site.bound("--print")...).OK().Stdout
	hello := decode[struct{ Accepts, Emits string }](t, w.Sharness("kms", "hello", "--format", "json").OK().Stdout)
	kms := fmt.Sprintf(`"with": [{"level": 2, "doors": [{"name": "sharness.kms", "exec": %q, "accepts": %q, "emits": %q, "mode": "live", "rows": [
		{"subject": "net/direct", "resource": "/TOKEN", "op": "unwrap", "where": {"count": {"max": 1}}},
		{"subject": "launcher", "resource": "/TOKEN", "op": "seal_to"}]}]},`, kmsNode, hello.Accepts, hello.Emits)
	twice := withToken(site.URL) + "; " + withToken(site.URL) + "; echo ready; cat"
	w.Run(writePolicy(w, "free.json", sentence), twice).OK()
	site.got(realToken, realToken)

	session := w.StartRun(writePolicy(w, "counted.json", strings.Replace(sentence, `"with": [`, kms, 1)), twice)
	session.Await("ready")
	site.got(realToken)
	moved := w.Sharness("kms", "seal", "--from", kmsSession(t, w).Session, "--to", w.Sharness("kms", "init").OK().Text(), "TOKEN").OK().Omits(realToken)
	session.Wait().OK().Says("limit of 1")
	w.With("TOKEN=").Contain(withToken(site.URL), site.bound("--secret-envelope", w.Write("~/moved", moved.Stdout))...).OK()
	site.got(realToken)
}

func TestKMSIsFrozenBetweenCallsAndDiesWithItsLauncher(t *testing.T) {
	t.Parallel()
	rig.SkipIfBare(t, "freezing needs namespaces")
	w := rig.NewRoot(t)
	site := newTokenSite(t, w.HTTPS, "own.test")
	session, ask := asking(w.With("TOKEN="+realToken), site)
	if !kmsSession(t, w).Frozen {
		testskip.Missing(t, "a writable cgroup of version 2")
	}
	kms := doorProcess(session, kmsNode)
	cgroup := freezerOf(t, w, kms)
	frozen := func() bool { return strings.Contains(w.Read(cgroup+"/cgroup.events"), "frozen 1") }
	for range 2 {
		rig.Await(t, "the kms to be frozen", frozen)
		ask()
		site.got(realToken)
	}
	rig.Await(t, "the kms to be frozen", frozen)
	session.Signal(syscall.SIGKILL)
	session.Wait()
	rig.Await(t, "the kms to end", func() bool { return !rig.Alive(kms) })

	// The next launch removes the cgroup that is left, and then its own.
	session, _ = asking(w.With("TOKEN="+realToken), site)
	next := freezerOf(t, w, doorProcess(session, kmsNode))
	session.Wait().OK()
	w.Lacks(cgroup)
	w.Lacks(next)
}

func freezerOf(t *testing.T, w *rig.World, pid int) string {
	t.Helper()
	_, path, _ := strings.Cut(w.Read(fmt.Sprintf("/proc/%d/cgroup", pid)), "0::")
	for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		dir := filepath.Join(mount, strings.TrimSpace(path))
		if _, err := os.Stat(dir + "/cgroup.freeze"); err == nil && strings.Contains(dir, "sharness-freezer-") {
			return dir
		}
	}
	t.Fatalf("the kms is in the cgroup %q", path)
	return ""
}

func TestKMSHasNoNetworkAndNoneOfThePersonsFiles(t *testing.T) {
	t.Parallel()
	w := rig.NewRoot(t) // only root can look into a process that is not dumpable
	rig.SkipIfBare(t, "this test looks at namespaces")
	site := newTokenSite(t, w.HTTPS, "own.test")
	session, ask := asking(w.With("TOKEN="+realToken), site)
	ask()
	proc := func(pid int, file string) string { return fmt.Sprintf("/proc/%d/%s", pid, file) }
	network := func(pid int) string { return w.Exec("readlink", proc(pid, "ns/net")).OK().Text() }
	kms, host := doorProcess(session, kmsNode), network(session.PID())
	if network(kms) == host || network(doorProcess(session, netDoor)) != host {
		t.Error("the host's network must be the net door's, and not the kms's")
	}
	if w.Exists(proc(kms, "root"+w.Workspace)) || !w.Exists(proc(kms, "root/proc")) || !w.Exists(proc(doorProcess(session, "sh"), "root"+w.Workspace)) {
		t.Error("the workspace must be in the app's root, and not in the kms's")
	}
	if secret := strings.Contains(w.Read(proc(kms, "maps")), "secretmem"); secret != (kmsSession(t, w).Memory == "memfd_secret") {
		t.Errorf("the status is wrong: the kms has a memfd_secret page: %v", secret)
	}
	if strings.Contains(w.Read(proc(kms, "environ"))+w.Read(proc(kms, "cmdline")), realToken) {
		t.Error("the kms was given the token in the clear")
	}
	session.Wait().OK()
}
