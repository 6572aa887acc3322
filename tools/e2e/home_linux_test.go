package e2e

import "testing"

func TestAgentsSaveSettingsByLockAndRename(t *testing.T) {
	w := world(t)
	w.Write("~/.agent.json", "the real one")
	const save = `mkdir ~/.agent.json.lock; echo "$(cat ~/.agent.json 2>/dev/null)+" >~/.agent.json.tmp; mv ~/.agent.json.tmp ~/.agent.json; rmdir ~/.agent.json.lock; cat ~/.agent.json`
	w.Contain(save).OK().PrintsOnly("+")
	w.Contain(save).OK().PrintsOnly("++")
	w.Contain(`mkdir ~/.agent; printf '#!/bin/sh\necho ran' >~/.agent/hook; chmod +x ~/.agent/hook; ~/.agent/hook`).OK().PrintsOnly("ran")
	w.Holds("~/.agent.json", "the real one")
	w.Lacks("~/.agent")
}

func TestHomeIsPerAgentAndWorkspace(t *testing.T) {
	w := world(t)
	w.Contain("echo " + canary + " >~/token").OK()
	w.Contain("cat ~/token").OK().PrintsOnly(canary)
	w.Contain("cat ~/token", "--agent", "other").Fails()
	w.In(w.Mkdir("~/other")).Contain("cat ~/token").Fails()
}

func TestHomeByName(t *testing.T) {
	w := world(t)
	w.Contain("echo "+canary+" >~/token", "--home", "shared").OK()
	w.In(w.Mkdir("~/other")).Contain("cat ~/token", "--home", "shared").OK().PrintsOnly(canary)
	w.Contain("cat ~/token", "--home", "another").Fails()
	w.Contain("cat ~/token").Fails()
}

func TestHomeTemporary(t *testing.T) {
	w := world(t)
	w.Contain("echo "+canary+" >~/token; cat ~/token", "--home", "tmp").OK().PrintsOnly(canary)
	w.Contain("cat ~/token", "--home", "tmp").Fails()
	w.Sh("grep -rs " + canary + " " + w.Root).Fails().PrintsOnly("")
}

// A grant beneath the home leaves a mount point in the private one.
func TestHomeOutlivesAGrantOfAnotherKind(t *testing.T) {
	w := world(t)
	w.Write("~/notes", "a file")
	w.Contain("cat ~/notes", "--read", "~/notes").OK().PrintsOnly("a file")
	w.Sh("rm ~/notes").OK()
	w.Write("~/notes/today", "a folder")
	w.Contain("cat ~/notes/today", "--read", "~/notes").OK().PrintsOnly("a folder")
}

func TestHomeWithClosedFoldersStillLaunches(t *testing.T) {
	w := world(t)
	w.Write("~/.gitconfig", "[user]\nname = Ada\n")
	w.Write("~/notes/today", "notes")
	for _, closing := range []string{"chmod 0 ~/.config/git ~/.config", "rm -r ~/.config/git; chmod 500 ~/.config", "chmod 0 ~/notes", "chmod 0 ~"} {
		w.Contain(closing).OK()
		w.Contain("cat ~/.config/git/config ~/notes/today", "--read", "~/notes/today").OK().Prints("Ada", "notes")
	}
}

func TestHomeReadOnly(t *testing.T) {
	w := world(t)
	w.Mkdir(".git")
	w.Sh("chmod 555 ~").OK()
	refused(t, w.Contain("echo started"), "hint: set XDG_STATE_HOME")
	w.With("XDG_STATE_HOME=" + w.Root + "/state").Contain("echo started").OK().PrintsOnly("started")
}
