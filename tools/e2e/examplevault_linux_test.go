package e2e

import (
	"path/filepath"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestExampleVaultCLI(t *testing.T) {
	w := example(t, "vault-cli")
	rig.Need(t, "python3")
	site, sent := page(w, "remote")
	run := func(subcommand string, flags ...string) *rig.Result {
		return w.With("SUBCOMMANDS="+subcommand).Exec("./run.sh", append([]string{site.URL, pinSite}, flags...)...)
	}
	const folder, host = "the folder, to write", "the host"

	run("clone").OK().Prints("allowed: "+folder, "allowed: "+host)
	w.Holds("folder/notes", "remote")
	w.Sh("rm folder/.lock").OK()

	before := site.Requests()
	run("status").OK().Prints("refused: "+folder, "refused: "+host, "status: 6 bytes").Says("layer vault-cli status")
	run("status", "--write", "folder").OK().Prints("refused: " + folder)
	w.Lacks("folder/.lock")
	if site.Requests() != before {
		t.Errorf("status made %d requests", site.Requests()-before)
	}
	run("push").OK().Prints("refused: "+folder, "allowed: "+host)
	if sent.Load() != 1 {
		t.Errorf("push sent %d requests, want 1", sent.Load())
	}
	run("commit").OK().Prints("allowed: "+folder, "refused: "+host)
	refused(t, run("destroy"), `no subcommand "destroy"`)
	refused(t, run("clone", "--sites", "other.test"), "--sites", "one host")
	w.With("SUBCOMMANDS=").Exec("./run.sh", site.URL, pinSite).OK().Prints("clone: 6 bytes", "status: 6 bytes")
}

// Flags and secrets grant more than the blanks do, and the layer takes that back.
func TestCloneHasOneHostAndOneFolder(t *testing.T) {
	w := world(t).With("TOKEN=" + canary)
	vault, other := w.HTTP("vault.test", rig.Text("served")), w.HTTP("other.test", rig.Text("served"))
	second := w.Write(filepath.Join(w.Root, "second/file"), "kept")
	bash := func(script string, flags ...string) *rig.Result {
		flags = append(flags, "--write", filepath.Dir(second), "--secrets", "TOKEN@"+other.URL, "--resolve", "other.test=127.0.0.1")
		return w.Sharness(append(append([]string{"contain"}, vault.Flags(flags...)...), "--", "bash", "-ec", script)...)
	}
	reach := func(s *rig.Site) string {
		return `exec 3<>/dev/tcp/` + s.Name + `/` + port(s) + `; printf 'GET / HTTP/1.0\r\nHost: ` + s.Address() + `\r\n\r\n' >&3; mapfile <&3; [[ ${MAPFILE[*]} == *served* ]]`
	}
	clone, server := []string{"--profile", "vault-cli", "--subcommand", "clone"}, []string{"--profile", "tool-server"}
	bash("echo made >file; "+reach(vault), clone...).OK()
	bash(reach(other), clone...).Fails()
	bash("echo changed >"+second, clone...).Fails()
	w.Holds(second, "kept")
	bash("echo changed >"+second+"; "+reach(other), server...).OK()
	w.Holds(second, "changed\n")
}
