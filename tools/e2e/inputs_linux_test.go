package e2e

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	changedByApp = "changed while an app could write it"
	plainPolicy  = "pbp: 1\nlevel: 5\ncontain: {agent: a, workspace: .}\nwith: [{level: 3, files: {read: [~/conf], write: [~/conf]}}]\n"
	plainLayer   = "pbp: 1\nlevel: 3\nid: org\nnetwork: {sites: [one.test]}\n"
)

// vouching returns the flags that a refusal suggests.
func vouching(t *testing.T, r *rig.Result) []string {
	t.Helper()
	refused(t, r, changedByApp)
	_, flags, _ := strings.Cut(r.Stderr, "run again with ")
	return strings.Fields(flags)
}

func TestAnInputChangedByAnotherLaunchNeedsVouching(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		args []string
	}{
		"policy":  {"pbp: 1\nlevel: 5\ncontain: {agent: one, workspace: .}\n", []string{"run", "--policy"}},
		"layer":   {plainLayer, []string{"contain", "--layer"}},
		"with":    {plainLayer, []string{"contain", "--with"}},
		"profile": {"pbp: 1\nname: p\nsummary: one\nrequired: [workspace]\ngrants: {files: {exec: [" + system + "], read: [" + system + "]}}\n", []string{"contain", "--profile"}},
		"script":  {`[{"text":"one"}]`, []string{"contain", "--model-script"}},
		"schema": {
			`{"type":"object","properties":{"one":{"type":"boolean"}},"required":["one"],"additionalProperties":false}`,
			[]string{"contain", "--profile", "newsroom-agent", "--output", "out", "--sites", "a.test", "--model", "twin", "--best-effort", "--schema"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Mkdir("out")
			file := w.Write("~/conf/file", c.text)
			use := func(flags ...string) *rig.Result {
				return w.Sharness(slices.Concat(c.args, []string{file}, flags, []string{"--", "echo", "started"})...)
			}
			use().OK()
			w.Sh("sed -i s/one/mine/g " + file).OK()
			w.Contain("touch "+file+"; cp "+file+" copy; mv copy "+file, "--write", "~/conf").OK()
			use().OK()

			w.Contain("sed -i s/mine/apps/g "+file, "--write", "~/conf").OK()
			w.Contain("true", "--write", "~/conf").OK()
			w.Sh("echo >>" + file).OK() // an edit on top does not vouch for what is beneath
			use(vouching(t, use())...).OK().PrintsOnly("started")
			use().OK()
		})
	}
}

func TestASavedChainIsNotSwappedForOneWithoutItsLayer(t *testing.T) {
	w := world(t)
	source, layer := w.Write("~/p.yaml", plainPolicy), w.Write("~/org.yaml", plainLayer)
	w.Write("wider.json", w.Sharness("explain", "--format", "json", source).OK().Stdout)
	narrow := w.Sharness("explain", "--format", "json", "--layer", layer, source).OK().Stdout
	saved := w.Write("~/conf/saved.json", narrow)
	w.Run(saved, "cp wider.json "+saved).OK().Says("layer org")
	refused(t, w.Run(saved, "echo started"), changedByApp)
	refused(t, w.Run(saved, "echo started", "--expect-hash", w.Sharness("policy", "hash", source).OK().Text()), changedByApp)

	w.Write(saved, narrow)
	w.Run(saved, "cp wider.json "+saved).OK().Says("layer org")
	w.Run(saved, "true", vouching(t, w.Run(saved, "echo started"))...).OK().Omits("layer org")
}

func TestASavedChainDoesNotGoBackToAnEarlierRelease(t *testing.T) {
	w := world(t).With("GH_TOKEN=" + canary)
	old := w.Write("old.json", w.Read(rig.Checkout("packages/chain/testdata/0001-coding-agent.json")))
	top := decode[savedChain](t, w.Read(old)).Levels[0]
	saved := w.Write("~/conf/saved.json", w.Sharness("explain", "--format", "json", w.Write("~/p.json", string(top.Document))).OK().Stdout)
	w.Run(saved, "true", "--best-effort").OK()
	w.Contain("cp old.json "+saved, "--write", "~/conf").OK()

	r := w.Run(saved, "echo started", "--best-effort", "--expect-hash", top.Hash).Exits(125).Says(changedByApp)
	_, flags, _ := strings.Cut(r.Stderr, "run again with ")
	w.Run(saved, "echo started", append(strings.Fields(flags), "--best-effort")...).OK().PrintsOnly("started")
}

func TestVouchingLeavesAnotherSessionWatched(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		w := rig.New(t)
		layer := w.Write("~/conf/org.yaml", plainLayer)
		writer := w.StartContain("echo ready; while read -r to; do sed -i s/[a-z]*.test/$to.test/ "+layer+"; echo wrote $to; done", "--write", "~/conf", "--layer", layer)
		writer.Await("ready")
		writer.Send("two")
		writer.Await("wrote two")
		w.Contain("true", append(vouching(t, w.Contain("echo started", "--layer", layer)), "--layer", layer)...).OK()
		writer.Send("three")
		writer.Await("wrote three")
		refused(t, w.Contain("echo started", "--layer", layer), changedByApp)
		if killed {
			writer.Signal(syscall.SIGKILL)
		}
		writer.Wait()
		w.Contain("true", append(vouching(t, w.Contain("echo started", "--layer", layer)), "--layer", layer)...).OK()
		w.Write(layer, plainLayer)
		w.Contain("true", "--layer", layer).OK()
	}
}

func TestAnInputFirstUsedWhileASessionRunsIsWatched(t *testing.T) {
	w := world(t)
	file := w.Mkdir("~/conf") + "/p.yaml"
	writer := w.StartContain("echo ready; read -r go; echo '# more' >>"+file, "--write", "~/conf")
	writer.Await("ready")
	w.Run(w.Write(file, plainPolicy), "true").OK()
	w.Sharness("policy", "edit", file, "--set", "agent=b").OK().Omits(changedByApp)
	w.Run(file, "true").OK()
	writer.Send("go")
	writer.Wait().OK()
	refused(t, w.Run(file, "echo started"), changedByApp)
}

func TestTheFirstReleasesRecordOfAPolicyHolds(t *testing.T) {
	w := world(t)
	file := w.Write("~/conf/p.yaml", plainPolicy)
	w.Write(w.State(fmt.Sprintf("v1/policies/%x/20260101-000000-000abcde", sha256.Sum256([]byte(file)))), w.Sharness("policy", "hash", file).OK().Text())
	w.Run(file, "true").OK()
	w.Write(file, strings.Replace(plainPolicy, "agent: a", "agent: b", 1))
	w.Run(file, "true", vouching(t, w.Run(file, "echo started"))...).OK()
	w.Write(file, plainPolicy)
	w.Run(file, "true").OK()
}

func TestAPolicyFromAPipeNeedsNoVouching(t *testing.T) {
	w := world(t)
	for _, agent := range []string{"a", "b"} {
		w.Sh("echo '{\"pbp\":1,\"level\":5,\"contain\":{\"agent\":\"" + agent + "\",\"workspace\":\".\"}}' | sharness-ai run --policy /dev/stdin -- true").OK()
	}
}

func TestALinkDoesNotMakeAnInputUnknown(t *testing.T) {
	for name, c := range map[string]struct{ path, swap string }{
		"a plain link":         {"conf/p.yaml", "ln -sf other/p.yaml p.yaml"},
		"a link through /proc": {"conf/p.yaml", "ln -sf /proc/self/cwd/conf/other/p.yaml p.yaml"},
		"a link before ..":     {"conf/a/../p.yaml", "rmdir a; ln -s other/a a"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("~/top/conf/p.yaml", plainLayer)
			w.Write("~/top/conf/other/p.yaml", strings.Replace(plainLayer, "one", "two", 1))
			w.Sh("cd ~/top/conf; mkdir a other/a").OK()
			use := func() *rig.Result {
				return w.In("~/top").Contain("echo started", "--workspace", w.Workspace, "--with", c.path)
			}
			use().OK()
			w.Contain("cd ~/top/conf; "+c.swap, "--write", "~/top/conf").OK()
			refused(t, use(), changedByApp)
		})
	}
}

func TestASavedChainWithAGuardIsReported(t *testing.T) {
	w := world(t)
	w.Mkdir("~/books")
	source := writePolicy(w, "p.yaml", `{pbp: 1, level: 3, id: a, files: {read: [$SYSTEM], exec: [$SYSTEM],
		guard: [{path: ~/books, append_only: true}, {path: ~/books/a.json, schema: {type: object, required: [a]}}]}}`)
	saved := w.Write("~/saved.json", w.Sharness("explain", "--format", "json", source).OK().Stdout)
	w.Sharness("explain", saved).OK().Prints("~/books")
	matches(t, w.Sharness("policy", "check", "--verbose", saved).OK().Stdout, "^boundary .*append_only")
	w.Run(saved, "true").OK()
}
