package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// reviewWorld has a few files, on a host that can show a view.
func reviewWorld(t *testing.T) *rig.World {
	t.Helper()
	rig.SkipIfBare(t, "a view needs namespaces; TestReviewIsRefusedWithoutAView covers this mode")
	w := world(t)
	w.Sh("mkdir -p src/deep; echo one >src/a; echo two >src/deep/b; echo three >notes").OK()
	return w
}

func underReview(w *rig.World, script string, flags ...string) *rig.Result {
	return w.Contain(script, append(flags, "--review")...)
}

func reviewVerb(w *rig.World, args ...string) *rig.Result {
	return w.Sharness(append([]string{"review"}, args...)...)
}

func TestReviewIsRefusedWithoutAView(t *testing.T) {
	w := world(t)
	for _, host := range []rig.Host{rig.NoUserNamespaces, rig.MaskedProc, rig.LikeUbuntu} {
		if rig.Bare() && host != rig.NoUserNamespaces {
			continue
		}
		underReview(w.On(host), "echo written >file", "--best-effort").Exits(125).Says("copy-on-write view", "doctor")
		w.Lacks("file")
		reviewVerb(w).OK().Prints("no review is pending")
	}
	w.On(rig.NoUserNamespaces).Contain("echo written >file").OK()
	w.Holds("file", "written\n")
}

func TestReviewRefusesWhatHasNoView(t *testing.T) {
	w := reviewWorld(t)
	file := w.Write("~/single", "old")
	underReview(w, "echo new >"+file, "--write", file).Exits(125).Says("only a folder has a view")
	underReview(w, "echo new >"+file, "--write", w.Home).Exits(125).Says("own state")
	w.Holds(file, "old")
	w.Contain("true", "--resume", "latest").Exits(125).Says("no review is pending")
	w.Contain("true", "--resume", "../sessions").Exits(125).Says("no review is named")
	reviewVerb(w, "discard", "..").Exits(1).Says("no review is named")
}

func TestReviewIsARow(t *testing.T) {
	w := reviewWorld(t)
	plain := w.Write("~/plain.json", w.Contain("true", "--print").OK().Stdout)
	reviewed := w.Write("~/reviewed.json", underReview(w, "true", "--print").OK().Stdout)
	w.Sharness("policy", "diff", plain, reviewed).OK().Prints("narrower")
	w.Sharness("policy", "diff", reviewed, plain).Exits(1).Prints("lacks review /")
	w.Sharness("policy", "check", reviewed).OK().Prints("review /", "overlayfs")
	w.Sharness("policy", "translate", reviewed, "--to", "bubblewrap").Prints("with no review")
	w.Run(plain, "true", "--resume", "latest").Exits(125).Says("review row")

	layer := w.Write("~/layer.yaml", "{pbp: 1, level: 3, id: org, files: {review: [/]}}")
	w.Run(reviewed, "echo new >notes").OK().Says("1 change")
	w.Run(plain, "echo newer >notes", "--layer", layer).OK().Says("1 change")
	w.Holds("notes", "three\n")
}

func TestReviewOfOneFolderAmongOthers(t *testing.T) {
	w := reviewWorld(t)
	file := writePolicy(w, "part.json", `{"pbp":1,"level":3,"id":"part","files":{"read":[$SYSTEM,"$WORK"],"exec":[$SYSTEM],"write":["$WORK"],"review":["$WORK/src/deep"]}}`)
	w.Run(file, "echo new >notes; echo new >src/deep/b; ! mv src moved").OK().Says("no review row covers")
	w.Holds("notes", "new\n")
	w.Holds("src/deep/b", "two\n")
	reviewVerb(w, "apply").OK()
	w.Holds("src/deep/b", "new\n")
	w.Run(file, "echo x >src/deep/.envrc").OK() // no row watches it
	reviewVerb(w, "apply").Exits(1).Says("would run", ".envrc")
}

func TestReviewCoversEveryGrantAndDoor(t *testing.T) {
	w := reviewWorld(t)
	other := w.Mkdir("~/odd, name: here")
	orchestrate(w, bashRun+`-- sh -c 'echo command >notes; echo more >"$HOME/odd, name: here/f"'; read -r seen <notes; echo $seen; `+bashRun+"-- cat notes",
		"--review", "--write", other).OK().PrintsOnly("command\ncommand")
	w.Holds("notes", "three\n")
	w.Lacks(other + "/f")
	reviewVerb(w, "apply").OK()
	w.Holds(other+"/f", "more\n")

	file := guarded(w, appendOnly+`,"review":["/"]`)
	w.Run(file, appendEntry+`; cat "$HOME/books/ledger"`).OK().Prints("opening\nentry")
	w.Holds("~/books/ledger", "opening\n")
	reviewVerb(w, "apply").OK()
	w.Holds("~/books/ledger", "opening\nentry")
}

func TestReviewIsOutOfTheAppsReach(t *testing.T) {
	w := reviewWorld(t)
	list := "ls " + w.State("v1/reviews") + "/*/review.json"
	underReview(w, "echo new >notes").OK()
	w.Sh(list).OK()
	w.Contain(list, "--resume", "latest", "--read", w.Home).Fails()
	underReview(w, "cat notes; echo new >notes", "--hide", "notes").Fails().Omits("three")

	record := w.Sh(list).Text()
	w.Write(record, strings.Replace(w.Read(record), `"version":2`, `"version":3`, 1))
	reviewVerb(w, "apply").Exits(1).Says("later release")
	reviewVerb(w, "discard", w.Sh("ls "+w.State("v1/reviews")).Text()).OK()
	reviewVerb(w).OK().Prints("no review is pending")
}

func TestReviewResumesAfterAKill(t *testing.T) {
	w := reviewWorld(t)
	running := w.StartContain("echo first >notes; rm -r src; echo ready; read -r _", "--review")
	running.Await("ready")
	reviewVerb(w).OK().Prints("running")
	for _, verb := range []string{"apply", "discard"} {
		reviewVerb(w, verb).Exits(1).Says("in use")
	}
	running.Signal(syscall.SIGKILL)
	running.Wait()
	w.Contain("ls; echo second >>notes", "--resume", "latest").OK().PrintsOnly("notes")
	reviewVerb(w, "apply", "notes").OK().Prints("4 left")
	w.Holds("src/a", "one\n")
	w.Contain("echo third >>notes", "--resume", "latest").OK()
	w.In(w.Mkdir("~/elsewhere")).Sharness("review", "discard").Exits(1).Says("no review is pending")
	reviewVerb(w, "apply").OK()
	w.Holds("notes", "first\nsecond\nthird\n")
	w.Lacks("src")
}

func TestReviewStopsAtWhatThePersonChanged(t *testing.T) {
	for name, c := range map[string]struct{ app, person, path string }{
		"both edit":               {"echo app >notes", "echo person >notes", "notes"},
		"with the time put back":  {"echo app >notes", "cp -p notes ~/was; echo THREE >notes; touch -r ~/was notes", "notes"},
		"both add":                {"echo app >new", "echo person >new", "new"},
		"edit and delete":         {"echo app >>notes", "rm notes", "notes"},
		"delete and edit":         {"rm notes", "echo person >notes", "notes"},
		"add to a deleted folder": {"rm -r src", "echo person >src/deep/new", "src/deep/new"},
		"a folder becomes a link": {"echo app >src/a", "mv src ~/outside; ln -s ~/outside src", "src"},
		"a folder is swapped":     {"echo app >src/a", "mv src was; mv ~/spare src", "src/a"},
		"and then added to":       {"echo app >src/a", "mv src was; mv ~/spare src; touch src/x", "src/a"},
	} {
		for _, when := range []string{"during", "after"} {
			t.Run(name+" "+when, func(t *testing.T) {
				w := reviewWorld(t)
				w.Write("~/spare/a", "spare")
				running := w.StartContain(c.app+"; echo app >other; echo ready; read -r _ || :", "--review")
				running.Await("ready")
				if when == "after" {
					running.Wait().OK()
				}
				w.Sh(c.person).OK()
				if when == "during" {
					running.Wait().OK()
				}
				before := snapshot(t, w.Workspace)
				reviewVerb(w, "apply").Exits(1).Says("changed outside", c.path)
				sameTree(t, w.Workspace, before)
				reviewVerb(w, "apply", "other").OK()
				reviewVerb(w, "apply", "--overwrite").OK()
				reviewVerb(w).OK().Prints("no review is pending")
				if w.Exists("~/outside") {
					w.Holds("~/outside/a", "one\n")
					w.Holds("src/a", "app\n")
				}
			})
		}
	}
}

func TestReviewRemembersConflictsAcrossAResume(t *testing.T) {
	w := reviewWorld(t)
	underReview(w, "rm -r src").OK()
	w.Sh("echo person >src/new; echo person >notes").OK()
	w.Contain("echo app >>notes", "--resume", "latest").OK()
	reviewVerb(w, "apply").Exits(1).Says("changed outside", "src/new").Omits("notes")
	reviewVerb(w, "apply", "--except", "src/new").OK()
	w.Sh("cat notes src/*").OK().PrintsOnly("person\napp\nperson")
}

func TestReviewIsNeverStuck(t *testing.T) {
	w := reviewWorld(t)
	t.Cleanup(func() { w.Sh("chmod -R u+rwx .") })
	rig.Need(t, "perl")
	underReview(w, `echo new >notes; mkdir -p shut/in; echo new >shut/in/f; chmod 0 shut/in shut; perl -e 'for (1..50) { mkdir "x" x 100; chdir "x" x 100 }'`).OK().Says("longer than")
	reviewVerb(w, "apply").Exits(1).Says("resume the run")
	w.Contain("rm -r x*", "--resume", "latest").OK()
	reviewVerb(w, "apply", "shut").OK()
	w.Holds("shut/in/f", "new\n")
	reviewVerb(w, "apply").OK()
	w.Sh("stat -c %a shut; cat notes").OK().PrintsOnly("0\nnew")
}

func TestReviewLeavesThePersonsOtherWork(t *testing.T) {
	w := reviewWorld(t)
	underReview(w, "touch notes; echo app >src/a; rm -r src/deep; mkdir src/deep").OK()
	w.Sh("echo person >notes; touch src/a; echo person >src/deep/new").OK()
	reviewVerb(w, "apply").OK().Prints("2 changes")
	w.Sh("cat notes src/a src/deep/*").OK().PrintsOnly("person\napp\nperson")
}

func TestReviewAsksAboutWhatTheHostRuns(t *testing.T) {
	for path, c := range map[string]struct{ setup, app string }{
		".envrc":                   {":", "echo x >.envrc"},
		".vscode":                  {"mkdir cfg; echo x >cfg/tasks.json", "ln -s cfg .vscode"},
		"src/a":                    {"ln -s src/a .envrc", "echo x >src/a"},
		"src/tasks.json":           {"ln -s src .vscode", "echo x >src/tasks.json"},
		"src/.git/config":          {":", "mkdir src/.git; echo x >src/.git/config"},
		"src/refs":                 {"mkdir src/objects; touch src/HEAD src/config", "mkdir src/refs"},
		"src/bare/hooks/post-push": {":", "mkdir -p src/bare/hooks src/bare/objects src/bare/refs; touch src/bare/HEAD src/bare/hooks/post-push"},
		"notes":                    {":", "chmod 4755 notes"},
	} {
		t.Run(path, func(t *testing.T) {
			w := reviewWorld(t)
			w.Sh(c.setup).OK()
			underReview(w, "echo x >.a-first; "+c.app, "--best-effort").OK().Says("1 that your own tools would run")
			if first, _, _ := strings.Cut(reviewVerb(w, "diff").OK().Stdout, "\n"); !strings.Contains(strings.Replace(first, "/  (", "  (", 1), path+"  (") {
				t.Errorf("the diff starts with %q", first)
			}
			reviewVerb(w, "apply").Exits(1).Says("would run", path, "--yes")
			w.Lacks(".a-first")
			reviewVerb(w, "apply", "--except", path).OK().Prints("1 left")
			reviewVerb(w, "apply", "--yes").OK().Prints("applied 1 change ")
		})
	}
}

func TestReviewDiffIsText(t *testing.T) {
	w := reviewWorld(t)
	underReview(w, `printf 'a\033[2J\r\302\233\342\200\256\377b\n' >"$(printf 'x\033]0;t\007\n\377y')"; ln -s "$(printf '\033[1m')" "$(printf 'link\302\233')"; mv notes moved; printf '\0' >blob`).OK()
	reviewVerb(w, "diff").OK().Prints(`"x\x1b]0;t\a\n\xffy"`, `+a\x1b[2J\r\u009b\u202e\xffb`, "renamed   notes -> moved", "blob is binary").Omits("\x1b", "\r", "\u009b", "\u202e", "\xff")
	reviewVerb(w, "diff", "--format", "json").OK().Prints(`"action": "added"`, `link\u009b`).Omits("\x1b", "\u009b")
	reviewVerb(w, "apply", "absent").Exits(1).Says("changes nothing at")
	reviewVerb(w, "apply", "moved").OK()
	w.Lacks("notes")
	reviewVerb(w, "apply").OK()
	w.Holds("x\x1b]0;t\a\n\xffy", "a\x1b[2J\r\u009b\u202e\xffb\n")
}

func TestReviewFollowsNoLink(t *testing.T) {
	w := reviewWorld(t)
	w.Write("~/outside/f", canary)
	w.Sh("ln -s ~/outside dir; ln -s ~/outside/f file").OK()
	underReview(w, `rm dir file; mkdir dir; echo app >dir/f; echo app >file; rm -r src; ln -s "$HOME/outside" src; ln -s "$HOME/outside/f" peek`).OK()
	reviewVerb(w, "diff").OK().Omits(canary)
	reviewVerb(w, "apply").OK()
	w.Sh("ls ~/outside; cat ~/outside/f").OK().PrintsOnly("f\n" + canary)
	w.Holds("dir/f", "app\n")
}

func TestReviewAndOtherOwners(t *testing.T) {
	w := reviewWorld(t)
	if os.Geteuid() != 0 {
		testskip.OtherMode(t, "only root can give a file away")
	}
	giveAway := func(path string, uid int) {
		if err := os.Chown(path, uid, 12345); err != nil {
			testskip.Missing(t, "to give a file away: "+err.Error())
		}
	}
	giveAway(w.Path("notes"), w.UID)
	underReview(w, "echo new >>notes").Fails().Says("warning: writing", "own user and group")
	giveAway(w.Workspace, w.UID)
	underReview(w, "true").Exits(125).Says("chgrp")

	root := rig.NewRoot(t)
	giveAway(root.Write("shared", "old\n"), 0)
	underReview(root, "echo new >>shared").OK()
	reviewVerb(root, "apply").OK()
	root.Sh("stat -c %g shared; cat shared").OK().PrintsOnly("12345\nold\nnew")
}
