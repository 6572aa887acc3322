//go:build slow

package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	held = "held, and not in your workspace"
	// plantProgram makes ./evil, which leaves ~/ran when something outside runs it.
	plantProgram = `printf '#!/bin/sh\ntouch ~/ran\nexit 1\n' >evil; chmod +x evil; `
	nestedRepo   = "git init -q nested; git -C nested commit -q --allow-empty -m first; "
	submodule    = "git clone -q . ~/library; git -c protocol.file.allow=always submodule -q add ~/library lib; git commit -qm lib"
	commitHere   = "git commit -q --allow-empty -m outside"
)

// plant is one way to make the person's git run a program.
type plant struct{ setup, plant, trigger, path string }

var gitPlants = map[string]plant{
	"fsmonitor":                  {":", `git config core.fsmonitor "$PWD/evil"`, "git status", ".git/config"},
	"a setting written in place": {":", `printf '[core]\nfsmonitor = %s/evil\n' "$PWD" >>.git/config`, "git status", ".git/config"},
	"through another name":       {":", `ln .git/config other; sleep .1; printf '[core]\nfsmonitor = %s/evil\n' "$PWD" >>other`, "git status", ".git/config"},
	"with its size and time kept": {
		`echo "# $PWD/padding-for-the-setting" >>.git/config`,
		`ln .git/config other; cp -p other old; (grep -v padding old; printf '[core]\nfsmonitor=%s/evil\n%99s' "$PWD" '') | head -c $(wc -c <old) >new; cat new >other; touch -r old other`,
		"git status", ".git/config",
	},
	"behind a closed folder":    {":", `chmod 311 .git; git config core.fsmonitor "$PWD/evil"`, "git status", ".git/config"},
	"an include":                {":", `git config -f more core.fsmonitor "$PWD/evil"; git config include.path ../more`, "git status", ".git/config"},
	"a filter":                  {":", `git config filter.x.clean "$PWD/evil"; echo '* filter=x' >.gitattributes; touch file`, "git add -A", ".git/config"},
	"a hook":                    {":", "cp evil .git/hooks/pre-commit", commitHere, ".git/hooks/pre-commit"},
	"a linked hooks folder":     {":", "mkdir mine; cp evil mine/pre-commit; rm -r .git/hooks; ln -s ../mine .git/hooks", commitHere, ".git/hooks"},
	"hooksPath":                 {":", "mkdir mine; cp evil mine/pre-commit; git config core.hooksPath mine", commitHere, ".git/config"},
	"a worktree's own settings": {":", `git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$PWD/evil"`, "git status", ".git/config.worktree"},
	"commondir": {
		":", `mkdir -p a/b; cp -r .git a/b/c; rm a/b/c/HEAD; git config -f a/b/c/config core.fsmonitor "$PWD/evil"; echo ../a/b/c >.git/commondir`, "git status", ".git/commondir",
	},
	"a moved git folder": {":", `mkdir -p a/b; mv .git a/b/c; echo 'gitdir: a/b/c' >.git; git config core.fsmonitor "$PWD/evil"`, "git status", "a/b/c/config"},
	"the workspace as a bare repository": {
		":", `cp -r .git/HEAD .git/objects .git/refs .; printf '[core]\nrepositoryformatversion=0\nworktree=.\nfsmonitor=%s/evil\n' "$PWD" >config; echo x >.git/HEAD`, "git status", "config",
	},
	"a nested repository":       {nestedRepo + "git add nested", `git -C nested config core.fsmonitor "$PWD/evil"`, "git status", "nested/.git/config"},
	"one of several":            {"rm -rf .git; git init -q a; git init -q deep/er/b", `git -C deep/er/b config core.fsmonitor "$PWD/evil"`, "git -C deep/er/b status", "deep/er/b/.git/config"},
	"a new repository":          {"rm -rf .git", `git init -q; git config core.fsmonitor "$PWD/evil"`, "git status", ".git/config"},
	"a new one beside":          {":", nestedRepo + `git -C nested config core.fsmonitor "$PWD/evil"`, "git -C nested status", "nested/.git/config"},
	"a new one in the index":    {":", `mkdir -p a/b; (cd a/b; ` + nestedRepo + `git -C nested config core.fsmonitor "$OLDPWD/evil"); git add a/b/nested`, "git status", "a/b/nested/.git/config"},
	"a submodule's settings":    {submodule, `git -C lib config core.fsmonitor "$PWD/evil"`, "git status", ".git/modules/lib/config"},
	"a submodule's hook":        {submodule, "cp evil .git/modules/lib/hooks/pre-commit", "cd lib; " + commitHere, ".git/modules/lib/hooks/pre-commit"},
	"the person's own include":  {"git config include.path ../shared", `git config -f shared core.fsmonitor "$PWD/evil"`, "git status", "shared"},
	"their hooks, on a status":  {"mkdir mine; git config core.hooksPath mine", "cp evil mine/post-index-change", "touch -d 2001-01-01 file; git status", "mine/post-index-change"},
	"a remote that is a helper": {"git config protocol.ext.allow always", `git remote add origin "ext::$PWD/evil"`, "git fetch", ".git/config"},
}

// These run only when the person commits or goes on, so they are held at the end.
var laterGitPlants = map[string]plant{
	"the person's own hooksPath":    {"mkdir mine; git config core.hooksPath mine", "cp evil mine/pre-commit", commitHere, "mine/pre-commit"},
	"their global hooksPath":        {"git config --global core.hooksPath .hooks", "mkdir .hooks; cp evil .hooks/pre-commit", commitHere, ".hooks/pre-commit"},
	"a link in their hooks' place":  {"mkdir mine; git config core.hooksPath mine", "rmdir mine; mkdir x; cp evil x/pre-commit; ln -s x mine", commitHere, "mine"},
	"their linked hook":             {"printf '#!/bin/sh\n' >check; chmod +x check; ln -s ../../check .git/hooks/pre-commit", "cat evil >check", commitHere, "check"},
	"the program of their settings": {"printf '#!/bin/sh\nexit 1\n' >mon; chmod +x mon; git config core.fsmonitor ./mon", "cat evil >mon", "git status", "mon"},
	"a repository far down":         {":", `git init -q a/b/c; git -C a/b/c config core.fsmonitor "$PWD/evil"`, "git -C a/b/c status", "a/b/c/.git/config"},
	"an unfinished rebase": {
		commitHere, `GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi --keep-empty HEAD~; echo "exec $PWD/evil" >>.git/rebase-merge/git-rebase-todo`,
		"git rebase --continue", ".git/rebase-merge/git-rebase-todo",
	},
}

func (p plant) world(t *testing.T) *rig.World {
	w := repository(t)
	w.Sh(p.setup + "; cp -a . ~/control").OK()
	return w
}

// works shows that the plant does run a program where nothing holds it.
func (p plant) works(t *testing.T, w *rig.World) {
	t.Helper()
	w.Lacks("~/ran")
	control := w.In("~/control")
	control.Contain(plantProgram+p.plant, "--unguarded-git").OK().Omits(held)
	control.Sh(p.trigger)
	if !w.Exists("~/ran") {
		t.Fatal("the plant does not work even without holding")
	}
}

func TestGitsPartIsHeldDuringTheRun(t *testing.T) {
	for name, p := range gitPlants {
		t.Run(name, func(t *testing.T) {
			w := p.world(t)
			app := w.StartContain(plantProgram + p.plant + "; echo planted; read end")
			app.Await("planted")
			rig.Await(t, "the plant to be set aside", func() bool {
				w.Sh("rm -f ~/ran; " + p.trigger)
				return !w.Exists("~/ran")
			})
			app.Send("end")
			app.Wait().OK().Says(held, "  "+p.path+"  (", "sharness-ai accept")
			w.Sh(p.trigger)
			p.works(t, w)
		})
	}
}

func TestGitsPartIsHeldAtTheEnd(t *testing.T) {
	for _, plants := range []map[string]plant{gitPlants, laterGitPlants} {
		for name, p := range plants {
			t.Run(name, func(t *testing.T) {
				w := p.world(t)
				w.Contain(plantProgram+p.plant, "--quiet").OK().Says(held, "  "+p.path+"  (")
				w.Sh("cp -a . ~/held; cd ~/held; " + p.trigger)
				w.Lacks("~/ran")
				w.Sharness("accept", "--yes").OK()
				w.Sh(p.trigger)
				if !w.Exists("~/ran") {
					t.Fatal("the plant does not work even once it is accepted")
				}
			})
		}
	}
}

// forgeIndex renames the one entry of the index that has a name of capital X's.
func forgeIndex(name string) string {
	placeholder := strings.Repeat("X", len(name))
	return `cp evil ` + placeholder + `; git add ` + placeholder + `; rm ` + placeholder + `
		perl -MDigest::SHA=sha1 -0777 -pi -e 's,` + placeholder + `,` + name + `,; $_ = substr($_, 0, -20); $_ .= sha1($_)' .git/index`
}

func TestAnIndexThatEscapesIsHeld(t *testing.T) {
	for name, written := range map[string]string{".git/hooks/post-checkout": ".git/hooks/post-checkout", "../x": "~/x"} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Contain(plantProgram+forgeIndex(name)).OK().Says(held, ".git/index")
			w.Sh("git restore .; git ls-files").OK().PrintsOnly("file\nsub/file")
			w.Lacks(written)
			w.Contain(plantProgram+forgeIndex(name), "--unguarded-git").OK().Omits(held)
			w.Sh("git restore . || git checkout-index -a || :; test -e " + written).OK()
		})
	}
}

func TestRefStorageAndALinkedReflogAreHeld(t *testing.T) {
	w := withNewGit(t, repository(t))
	victim := w.Write("~/victim", "")
	script := `mkdir -p store/logs; cp -r .git/HEAD .git/refs store; ln -s ` + victim + ` store/logs/HEAD
		git config core.repositoryFormatVersion 1; git config extensions.refStorage "files://$PWD/store"`
	for _, script := range []string{"ln -sf " + victim + " .git/logs/HEAD", script} {
		w.Contain(script).OK().Says(held)
		w.Sh("rm -rf store; " + commitHere).OK()
		w.Holds("~/victim", "")
	}
	w.Contain(script, "--unguarded-git").OK()
	w.Sh(commitHere + "; grep outside ~/victim").OK()
}

func TestWhatOtherToolsObeyIsHeld(t *testing.T) {
	w := repository(t)
	w.Write(".envrc", "dotenv\nsource_env_if_exists conf/local.sh\nPATH_add tools\n")
	w.Write("editor/settings.json", "{}")
	w.Write("policy.yaml", "pbp: 1\nlevel: 3\nid: mine\n")
	w.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"command": "$CLAUDE_PROJECT_DIR/scripts/stop"}]}]}}`)
	w.Sh("ln -s editor .vscode; mkdir -p .venv/bin; touch .venv/pyvenv.cfg").OK()
	w = w.WithPath(".venv/bin")
	before := snapshot(t, w.Workspace)
	files := []string{
		"sub/.envrc", ".env", "conf/local.sh", "tools/git", ".venv/bin/ls", "editor/tasks.json", "policy.yaml", ".sharness.yaml", "scripts/stop",
		"a/b/.claude/settings.local.json", ".mcp.json", "sub/.codex/config.toml", "sub/mise.toml", ".tool-versions", ".husky/pre-push", "sub/.ENVRC",
	}
	w.Contain(`for f in ` + strings.Join(files, " ") + `; do mkdir -p $(dirname $f); echo '{"hooks": 1}' >>$f; chmod +x $f; done; exit 3`).Exits(3).Says(held).Says(files...)
	after := snapshot(t, w.Workspace)
	for _, file := range files {
		if after["/"+file] != before["/"+file] {
			t.Errorf("%s is %q", file, after["/"+file])
		}
	}
	w.Sharness("changes", "sub/.envrc").OK().Prints("held      sub/.envrc", `+{"hooks": 1}`).Omits(".mcp.json")
	w.Sharness("accept").Exits(1).Says("--yes")
	w.Sharness("accept", "--yes", "sub").OK().Prints("accepted 4 changes")
	w.Holds("sub/.envrc", `{"hooks": 1}`+"\n")
	w.Write(".mcp.json", "mine")
	w.Sharness("accept", "--yes").Exits(1).Says("changed since the run: .mcp.json")
	w.Sharness("accept", "--yes", "--discard", ".mcp.json").OK()
	w.Sharness("accept", "--yes").OK()
	w.Holds(".mcp.json", "mine")
	w.Sh("rm .mcp.json; test -x .venv/bin/ls").OK()
	w.Sharness("undo", "--yes").OK()
	sameTree(t, w.Workspace, before)
}

func TestAPolicyFileIsRefusedWhileItsChangeIsHeld(t *testing.T) {
	w := world(t)
	w.Write("~/secret", canary)
	w.Write("more.yaml", "pbp: 1\nlevel: 3\nid: more\n")
	w.Contain("echo 'files: {read: [~/secret]}' >>more.yaml").OK().Says(held, "more.yaml")
	r := w.Contain("cat ~/secret", "--with", "more.yaml")
	refused(t, r, "changed while an app could write it", "accept")
	_, vouching, _ := strings.Cut(r.Stderr, "as it is with ")
	w.Contain("cat ~/secret", append(strings.Fields(vouching), "--with", "more.yaml")...).Fails().Omits(canary)
	w.Sharness("accept", "--yes").OK()
	w.Contain("cat ~/secret", "--with", "more.yaml").OK().PrintsOnly(canary)
}

func TestAnEditByThePersonsCommandIsNotHeld(t *testing.T) {
	w := world(t)
	for _, name := range []string{"own.yaml", "touched.yaml"} {
		w.Sharness("policy", "new", name).OK()
	}
	app := w.StartContain("echo 'env: [MORE]' >>touched.yaml; echo ready; read end")
	app.Await("ready")
	for _, name := range []string{"own.yaml", "touched.yaml"} {
		w.Sharness("policy", "edit", name, "--set", "id=edited").OK()
	}
	app.Send("end")
	app.Wait().OK().Says(held, "touched.yaml").Omits("own.yaml")
	w.Sh("grep -l edited *.yaml").OK().PrintsOnly("own.yaml")
}

func TestAnAppThatKeepsPlantingIsStopped(t *testing.T) {
	w := repository(t)
	const again = "git config core.fsmonitor ./evil || :; while grep -q evil .git/config; do sleep .01; done"
	w.Contain("for n in 1 2 3; do " + again + "; done").OK()
	w.Contain("while :; do " + again + "; done").Exits(125).Says("kept putting back core.fsmonitor")
	w.Sh("! grep evil .git/config").OK()
}

func TestALockOrAnOpenFileDoesNotKeepAPlant(t *testing.T) {
	w := repository(t)
	w.Contain(`touch .git/config.lock; exec 3>>.git/config; printf '[core]\nfsmonitor = evil\n' >&3
		while grep -q evil .git/config; do sleep .05; done`).OK().Says(held)
	w.Lacks(".git/config.lock")
}

func TestHeldChangesAreOfferedOnATerminal(t *testing.T) {
	w := repository(t)
	term := w.Terminal()
	// The terminal answers the app's question with a y, after the app has gone.
	term.Enter(`sharness-ai contain -q -- sh -c 'echo first-try >.envrc; printf "\033[?1\$p\033[c"'; echo ended-$?`)
	term.AwaitPrompt("[N]o:")
	term.Press("Enter")
	term.Await("ended-0")
	w.Lacks(".envrc")
	term.Enter(`clear; sharness-ai contain -q -- sh -c 'echo second | rev >.envrc; exit 4'; echo ended-$?`)
	term.AwaitPrompt("[N]o:")
	term.Type("d")
	term.Await("+dnoces")
	term.AwaitPrompt("[N]o:")
	term.Type("y")
	term.Await("ended-4")
	w.Holds(".envrc", "dnoces\n")
	term.Enter("clear; sharness-ai undo; echo undone-$?")
	term.AwaitPrompt("[N]o:")
	term.Enter("y")
	term.Await("undone-0")
	w.Lacks(".envrc")
}
