package e2e

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("nothing matches %q in\n%s", pattern, text)
		}
	}
}

func TestEveryStarterRunsAndHolds(t *testing.T) {
	w := world(t)
	outside := w.Write("~/outside", "private")
	w.Sh("cat " + outside).OK()
	for level := 1; level <= 5; level++ {
		name := strconv.Itoa(level)
		file := w.Path("~/" + name + ".yaml")
		w.Sharness("policy", "new", "--level", name, file).OK()
		w.Sharness("policy", "check", file).OK()
		w.Run(file, "echo made >"+name+"; ! cat "+outside).OK()
		w.Holds(name, "made\n")
	}
}

func TestAnEditedPolicyIsWhatRuns(t *testing.T) {
	w := world(t)
	note, file := w.Write("~/notes/a", "noted"), w.Path("~/p.yaml")
	w.Sharness("policy", "new", "--level", "5", file).OK()
	w.Run(file, "cat "+note).Fails()
	w.Sharness("policy", "edit", file, "--add", "read=~/notes/").OK().Omits("warning")
	w.Run(file, "cat "+note).OK().Prints("noted")
	w.Sharness("policy", "edit", file, "--remove", "read=~/notes").OK()
	w.Run(file, "cat "+note).Fails()
}

func TestAnEditDoesNotVouchForWhatTheAppWrote(t *testing.T) {
	w := world(t)
	file := w.Mkdir("~/policies") + "/p.yaml" // in the workspace, the change would be held
	w.Sharness("policy", "new", file).OK()
	w.Contain("echo 'env: [MORE]' >>"+file, "--write", "~/policies").OK()
	w.Sharness("policy", "edit", file, "--set", "id=mine").OK().Says("changed while an app could write it")
	w.Run(file, "true").Exits(125).Says("--expect-hash")
}

func TestVerboseGivesEachRowItsMechanismAndItsGap(t *testing.T) {
	w := world(t)
	file := writePolicy(w, "p.yaml", `{pbp: 1, level: 5, contain: {agent: a, workspace: $WORK, sites: [a.test]}}`)
	w.Run(file, "true").OK().Omits("not covered")
	matches(t, w.Run(file, "echo only this", "--verbose").OK().PrintsOnly("only this").Stderr,
		`^boundary +landlock.* the sentence +write /.*  \[\d+\]$`, `^\[\d+\] not covered: how much is written`,
		`^boundary +sharness.net.direct +the sentence +tls a.test:443  \[\d+\]`, `^\[\d+\] not covered: what is sent`)
}

func TestBashRowsAreABoundaryOnlyIfTheAppNeedsTheDoor(t *testing.T) {
	w := world(t)
	barrier := "boundary"
	if rig.Bare() {
		barrier = "setting"
	}
	for exec, needsDoor := range map[string]bool{"/bin/sh": true, "/bin/sh, /usr/bin/id": false, "/usr/bin, /bin": false} {
		file := writePolicy(w, "p.yaml", `{pbp: 1, level: 3, id: p, files: {read: [/usr, /bin, /lib, /lib64, /etc], exec: [`+exec+`]},
commands: {profiles: [analyse], programs: [/usr/bin/id]}}`)
		report, direct := w.Sharness("policy", "check", "--verbose", file).OK(), w.Run(file, "/usr/bin/id")
		if needsDoor {
			direct.Fails()
			matches(t, report.Stdout, `^`+barrier+` +sharness.bash .* run /analyse`)
		} else {
			direct.OK()
			matches(t, report.Stdout, `^setting +sharness.bash .* run /analyse .*without the door`)
		}
	}
	w.Mkdir("filed")
	file := writePolicy(w, "p.yaml", `{pbp: 1, level: 4, profile: newsroom-agent, id: n, blanks: {workspace: $WORK, output: $WORK/filed, sites: [a.test], model: twin}}`)
	matches(t, w.Sharness("policy", "check", "--verbose", file).Stdout, `^`+barrier+` +sharness.bash .* run /analyse`)
}

func TestTheMapSaysWhatThisHostCanDo(t *testing.T) {
	w := world(t)
	matches(t, w.Sharness().OK().Stdout, `► net +ready`, `^  sharness-ai hello$`)
	w.Contain("sharness-ai", "--sites", "a.test").OK().Prints("inside a session")
	w.Sharness().OK().Prints("sharness-ai contain")
	if !rig.Bare() {
		w.Sharness().Prints("mode full")
		w.On(rig.NoUserNamespaces).Sharness().OK().Prints("mode bare")
		w.On(rig.NoLandlock).Sharness().OK().Prints("would refuse a launch", "sharness-ai doctor").Omits("ready")
	}
}
