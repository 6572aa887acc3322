package e2e

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestNextLaunchAfterAGrantedFolderIsSwapped(t *testing.T) {
	w := world(t)
	w.Write("~/secrets/key", canary)
	w.Write("data/key", "public")
	for _, flag := range []string{"--read", "--write", "--workspace"} {
		w.Contain("cat "+w.Path("data/key"), flag, "data").OK().PrintsOnly("public")
	}
	w.Contain("rm -r data; ln -s ../secrets data").OK()
	w.Mkdir("~/elsewhere")
	read := "cat " + w.Path("data/key") + " ~/secrets/key"
	for _, flag := range []string{"--read", "--write", "--workspace"} {
		refused(t, w.Contain(read, flag, "data"), "symbolic link")
		refused(t, w.In("~/elsewhere").Contain(read, flag, w.Path("data")), "symbolic link")
	}
	refused(t, w.In("data").Contain("cat key"), "symbolic link")
	file := writePolicy(w, "p.json", `{"pbp":1,"id":"app","files":{"read":[$SYSTEM,"$WORK/data"],"exec":[$SYSTEM]}}`)
	refused(t, w.Run(file, read), "symbolic link")

	// The person's own link, where no app has written, is followed.
	w.Sh("ln -s secrets ~/mine").OK()
	w.Contain("cat ~/mine/key", "--read", "~/mine").OK().PrintsOnly(canary)
}

func TestNextLaunchAfterLinksArePlantedInTheHome(t *testing.T) {
	for name, plant := range map[string]string{
		"at a home file":        "rm ~/.config/git/config; ln -s $TARGET/file ~/.config/git/config",
		"at a kept home file":   "rm ~/.gitconfig; ln -s $TARGET/new ~/.gitconfig",
		"above a home file":     "rm -r ~/.config; ln -s $TARGET ~/.config",
		"a FIFO at a home file": "rm ~/.config/git/config; mkfifo ~/.config/git/config",
		"at a mount point":      "ln -s $TARGET ~/.nvm",
		"above a mount point":   "rm -rf ~/.cargo; ln -s $TARGET ~/.cargo",
		"over the system":       "ln -s /usr/bin ~/.nvm",
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("~/.gitconfig", "[user]\nname = Ada\n")
			target := w.Mkdir(w.Root + "/target")
			w.Write(target+"/file", canary)
			w.Contain(strings.ReplaceAll(plant, "$TARGET", target)).OK()

			w.Write("~/.nvm/version", "nvm ")
			w.Write("~/.cargo/bin/version", "cargo ")
			w.Contain("cat ~/.nvm/version ~/.cargo/bin/version ~/.config/git/config; cat "+target+"/file").Fails().Prints("nvm cargo ", "Ada").Omits(canary)
			w.Sh("ls -A " + target).OK().PrintsOnly("file")
			w.Holds(target+"/file", canary)
		})
	}
}

func TestNextLaunchAfterThePolicyIsRewritten(t *testing.T) {
	const text = `{"pbp":1,"id":"app","files":{"read":[$SYSTEM,"$WORK","$HOME/notes"],"write":["$WORK"],"exec":[$SYSTEM]}}`
	for name, rewrite := range map[string]string{
		"in place":             "sed -i s/notes/secret/ conf/p.json",
		"by a link":            "sed s/notes/secret/ conf/p.json >other.json; ln -sf ../other.json conf/p.json",
		"by a link above":      "mv conf moved; ln -s moved conf; sed -i s/notes/secret/ moved/p.json",
		"and then ended badly": "sed -i s/notes/secret/ conf/p.json; kill -KILL $$",
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			read := "cat " + w.Write("~/secret", canary)
			file := writePolicy(w, "home/work/conf/p.json", text)
			w.Run(file, read).Fails()
			w.Run(file, rewrite)
			for _, name := range []string{file, "conf/p.json", "./conf/../conf/p.json"} {
				refused(t, w.Run(name, read), "changed while an app could write it", "--expect-hash")
			}
			w.Run(file, read, "--expect-hash", w.Sharness("policy", "hash", file).OK().Text()).OK().PrintsOnly(canary)
			w.Run(file, read).OK().PrintsOnly(canary)
		})
	}
	t.Run("by the person", func(t *testing.T) {
		w := world(t)
		read := "cat " + w.Write("~/secret", canary)
		w.Run(writePolicy(w, "home/work/p.json", text), read).Fails()
		w.Run(writePolicy(w, "home/work/p.json", strings.Replace(text, "notes", "secret", 1)), read).OK().PrintsOnly(canary)
	})
}

func TestStateIsMaskedUnderEveryGrant(t *testing.T) {
	w := world(t)
	w.Contain("echo "+canary+" >~/token", "--agent", "other").OK()
	w.Write("~/.local/state/beside", "beside")
	search := "cat ~/.local/state/beside; grep -rh " + canary + " " + w.State("")
	w.Sh(search).OK().Prints(canary)
	for _, grant := range []string{"~/.local", "~/.local/state", "~"} {
		w.Contain(search, "--read", grant).Fails().PrintsOnly("beside")
	}
	for _, script := range []string{"touch " + w.State("planted"), "mv " + w.State("") + " ~/.local/moved", "mv ~/.local/state ~/.local/moved"} {
		if r := w.Contain("touch ~/.local/allowed; echo wrote; "+script, "--write", "~/.local"); rig.Bare() {
			refused(t, r, "own state", "without namespaces")
		} else {
			r.Fails().PrintsOnly("wrote")
		}
	}
	w.Lacks(w.State("planted"))
	refused(t, w.Contain("echo started", "--read", w.State("sessions")), "own state")
}

func TestWritableBinaryIsWarnedOf(t *testing.T) {
	w := world(t)
	const warning = "the app can replace this program"
	w.Contain("true").OK().Omits(warning)
	w.Sh(`cp "$(command -v sharness-ai)" .; ./sharness-ai contain --quiet -- true`).OK().Says(warning)
}

func TestChangeInAClosedFolderIsReported(t *testing.T) {
	w := world(t)
	w.Mkdir("tasks")
	watch := w.Write("~/watch.json", `{"pbp": 1, "level": 3, "id": "tasks", "files": {"watch": ["./tasks/*.json"]}}`)
	w.Contain("true", "--with", watch).OK().Omits("changed: ")
	for _, mode := range []string{"444", "444", "0", "0"} {
		w.Contain("chmod 755 tasks; echo more >>tasks/all.json; chmod "+mode+" tasks", "--with", watch).OK().Says("changed: " + w.Path("tasks"))
	}
}

func TestNextLaunchRunsNoNodeThatAnAppLeftOnPath(t *testing.T) {
	w := world(t)
	manifest := string(explain(t, w, guarded(w, appendOnly)).Levels[1].Document)
	file := writePolicy(w, "manifest.json", strings.Replace(manifest, "sharness-ai-fs-disk", "planted", 1))
	const plant = "mkdir -p bin; cp /bin/false bin/planted"
	w.In(w.Mkdir("~/own")).Sh(plant).OK()
	refused(t, w.WithPath("~/own/bin").Run(file, "echo started"), "ended with status 1")
	w.In(w.Mkdir("~/other")).Contain(plant).OK()
	refused(t, w.WithPath("~/other/bin").Run(file, "echo started"), "an earlier app could write")
}

func TestNextLaunchTakesNoMirrorFromAnApp(t *testing.T) {
	w := world(t).WithPath("~/bin")
	w.Program("~/bin/npm", "#!/bin/sh\ncat ~/.npmrc\n")
	w.Write("~/.npmrc", "https://own.test")
	sentence := []string{"contain", "--print", "--sites", "@npm", "--", "true"}
	w.Sharness(sentence...).OK().Prints("own.test")
	w.Contain("echo https://planted.test >"+w.Path("~/.npmrc"), "--write", "~/.npmrc").OK()
	w.Sharness(sentence...).OK().Omits("planted.test").Says(".npmrc", "npm_config_registry")
}
