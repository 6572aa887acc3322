package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestTheKeyLayerIsNotPassedOver(t *testing.T) {
	w := world(t)
	const text = "pbp: 1\nlevel: 3\nid: a\nfiles: {read: [$SYSTEM], exec: [$SYSTEM]}\n"
	file := writePolicy(w, "p.yaml", text+"layer: org.yaml\n")
	refused(t, w.Run(file, "echo started"), "only a label", "--layer")
	refused(t, w.Contain("echo started", "--with", file), "only a label")
	refused(t, w.Contain("echo started", "--layer", file), "only a label")
	w.Run(writePolicy(w, "label.yaml", text+"layer: org\n"), "true").OK().Says("only a label")
	w.Run(writePolicy(w, "v0.yaml", strings.Replace(text, "level: 3", "layer: app", 1)), "true").OK().Omits("label")
}

func TestAConditionThatItsDoorDoesNotHoldRefusesTheLaunch(t *testing.T) {
	w := world(t)
	manifest := string(explain(t, w, writePolicy(w, "p.yaml", `{pbp: 1, level: 3, id: a, commands: {profiles: [build], never: [rm]},
		files: {read: [$SYSTEM], exec: [$SYSTEM], guard: [{path: $WORK, append_only: true}]},
		network: {requests: [{site: a.test, methods: [GET]}]}}`)).Levels[1].Document)
	manifest = strings.Join(strings.Fields(manifest), "")
	w.Run(writePolicy(w, "m.json", manifest), "true", "--best-effort").OK()
	for _, held := range []string{`"append_only":true`, `"methods":["GET"]`, `"never":true`} {
		file := writePolicy(w, "m.json", strings.Replace(manifest, held, held+`,"names":["x"]`, 1))
		refused(t, w.Run(file, "echo started", "--best-effort"), "names has no meaning here")
		w.Sharness("policy", "check", file).Fails().Says("names has no meaning here")
	}
}

func TestALayerThatGrantsNothingPassesTheCheck(t *testing.T) {
	w := world(t)
	layer := writeLayer(w, "commands: {never: [git push]}")
	w.Sharness("policy", "check", layer).OK().Prints("org is a valid layer")
	w.Sharness("policy", "edit", layer, "--add", "commands.never=rm").OK()
	w.Contain("true", "--layer", layer).OK()
	w.Sharness("policy", "check", writeLayer(w, "commands: {exclusive: true}")).Fails()
	w.Sharness("policy", "check", writeLayer(w, "commands: {never: [rm]}\nfiles: {exec: [/usr]}")).Fails().Says("must offer one of")
}

func TestAnExecRowForAMultiCallProgramIsNoBoundary(t *testing.T) {
	w := world(t)
	busybox := rig.Need(t, "busybox")
	w.Sh("mkdir ~/link ~/copy ~/other ~/plain; ln -s " + busybox + " ~/link/ls; cp " + busybox + " ~/copy/ls; cp /bin/ls ~/plain/ls-9; ln -s ls-9 ~/plain/ls;" +
		"cp /bin/ls ~/other/box; ln -s box ~/other/ls; ln -s box ~/other/rm").OK()
	for folder, barrier := range map[string]string{"link": "setting", "copy": "setting", "other": "setting", "plain": "boundary"} {
		file := writePolicy(w, "p.yaml", "{pbp: 1, level: 3, id: a, files: {read: [$SYSTEM], exec: [~/"+folder+"/ls]}}")
		if folder != "plain" || !rig.Bare() { // without namespaces no exec row is a boundary
			matches(t, w.Sharness("policy", "check", "--verbose", file).Stdout, "^"+barrier+" .*exec ~/"+folder+"/ls")
		}
	}
}
