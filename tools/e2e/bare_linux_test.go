package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestHostsWithoutNamespacesHoldFilesAndSites(t *testing.T) {
	for host, cause := range map[rig.Host]string{
		rig.NoUserNamespaces: "making one fails",
		rig.LikeDocker:       "making one fails: operation not permitted",
		rig.LikeUbuntu:       "mounting fails",
		rig.MaskedProc:       "/proc cannot be mounted",
	} {
		t.Run(string(host), func(t *testing.T) {
			w := world(t).On(host)
			listed, other := w.HTTP("site.test", rig.Text("served")), w.HTTP("localhost", rig.Text(canary))
			w.Contain(get(listed.Name, listed.Port), listed.Flags()...).OK().Prints("served").Says("mode bare", cause)
			w.Contain(get("127.0.0.1", other.Port), listed.Flags()...).Fails().Omits(canary)
			w.Contain(get("127.0.0.1", other.Port), "--sites", other.Address()).OK().Prints(canary)

			secret := w.Write("~/secret", canary)
			w.Contain("cat " + secret).Fails().Omits(canary)
			w.Contain("cat "+secret, "--read", secret).OK().PrintsOnly(canary)
		})
	}
}

func TestHostsPolicyCheckTellsTheMode(t *testing.T) {
	w := world(t)
	w.Write(".env", canary)
	file := w.Write(w.Root+"/hide.json", w.Sharness("contain", "--print", "--hide", ".env", "--", "true").OK().Stdout)
	w.On(rig.ThisHost).Sharness("policy", "check", file).OK().Omits("not held")
	bare := w.On(rig.LikeUbuntu)
	bare.Sharness("policy", "check", file).Exits(1).Prints("not held: hide", "loopback")
	refused(t, bare.Run(file, "echo started"), "cannot hold hide", "doctor")
	bare.Run(file, "cat .env", "--best-effort", "--quiet").OK().PrintsOnly(canary).Says("not held: hide")
}

func TestHostsBareLeavesNoFolder(t *testing.T) {
	w := world(t).On(rig.NoUserNamespaces)
	const script = `mkdir -p "$TMPDIR/closed/deep"; chmod 0 "$TMPDIR/closed"; echo "$TMPDIR"; read end`
	for _, end := range []func(*rig.Process){
		func(p *rig.Process) { p.Send("end") },
		func(p *rig.Process) { p.Signal(syscall.SIGKILL) },
	} {
		launcher := w.StartContain(script)
		folder := filepath.Dir(strings.TrimSpace(launcher.Await("/tmp\n")))
		if !w.Exists(folder + "/tmp/closed") {
			t.Fatalf("%s is not the sandbox's folder", folder)
		}
		end(launcher)
		launcher.Ended()
		rig.Await(t, folder+" to go", func() bool { return !w.Exists(folder) })
	}
}

func TestHostsBareRootHasNoCapability(t *testing.T) {
	t.Parallel()
	w := rig.NewRoot(t).On(rig.NoUserNamespaces)
	file := w.Write("file", "")
	w.Contain("grep Cap /proc/self/status | cut -f2 | sort -u; chown 1 " + file).Fails().PrintsOnly("0000000000000000")
	w.Sh("chown 1 " + file).OK()
}

func TestACallInsideDoesNotMindThatTheStateIsClosed(t *testing.T) {
	w := world(t).On(rig.NoUserNamespaces)
	w.Contain("true").OK()
	policy := w.Write("~/p.json", `{"pbp": 1, "level": 3, "id": "p", "files": {"read": ["/usr", "/etc"], "exec": ["/usr"]}, "database": {"twin": true, "tables": [{"name": "*"}]}}`)
	w.Run(policy, "HOME="+w.Path("~")+" sharness-ai db call GET /v0/tables", "--quiet").OK().Omits("warning")
}
