package e2e

import (
	"slices"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestProfileHelloWorld(t *testing.T) {
	w := world(t)
	hello := []string{"--profile", "hello-world"}
	w.Contain("echo made >file; cat file; touch ~/left", hello...).OK().PrintsOnly("made").Says("profile hello-world")
	w.Contain("test ! -e ~/left", hello...).OK()

	const ownProgram = "cp /bin/true mine; ./mine"
	w.Contain(ownProgram, hello...).Exits(126)
	w.Contain(ownProgram).OK()

	refused(t, w.Contain("echo started", append(hello, "--sites", "site.test")...), "sites", "hello-world")
	w.Run(writePolicy(w, "p.json", `{"pbp":1,"level":4,"profile":"hello-world","id":"hello","blanks":{}}`), "echo started").OK().PrintsOnly("started")
}

func TestProfileToolServer(t *testing.T) {
	w := world(t)
	site := w.HTTP("site.test", rig.Text("served"))
	bash := func(script string, flags ...string) *rig.Result {
		return w.Sharness(slices.Concat([]string{"contain"}, site.Flags(flags...), []string{"--", "bash", "-ec", script})...)
	}
	server := []string{"--profile", "tool-server"}
	bash(`echo made >file; exec 3<>/dev/tcp/site.test/`+port(site)+`; printf 'GET / HTTP/1.0\r\nHost: `+site.Address()+`\r\n\r\n' >&3; mapfile <&3; echo "${MAPFILE[@]}"`, server...).OK().Prints("served")
	w.Holds("file", "made\n")
	bash("/bin/cat file", server...).Exits(126)
	bash("/bin/cat file").OK().PrintsOnly("made")
}

func TestAnAppCannotWidenItsProfile(t *testing.T) {
	w := world(t)
	w.Write("~/secret", canary)
	w.Write("p.yaml", "pbp: 1\nname: p\nsummary: s\nrequired: [workspace]\nworkspace: {write: true}\ngrants: {files: {exec: ["+system+"], read: ["+system+"]}}\n")
	own := []string{"--profile", "p.yaml"}
	w.Contain("true", own...).OK()
	w.Sh("sed -i 's/summary: s/summary: mine/' p.yaml").OK() // the person's own edit needs no proof
	w.Contain(`sed -i 's|read: .|&~/secret, |' p.yaml`, own...).OK()

	refused(t, w.Contain("cat ~/secret", own...), `the profile "p.yaml" changed while an app could write it`, "accept")
	w.Sharness("accept", "--yes").OK()
	w.Contain("cat ~/secret", own...).OK().PrintsOnly(canary).Says("read ~/secret")
}
