//go:build slow

package e2e

import (
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestIgnoredFilesAboveTheWorkspaceAreHidden(t *testing.T) {
	w := repository(t)
	w.Write(".gitignore", ".env\n/private/\n*.key\nnode_modules\n")
	w.Write("~/.config/git/ignore", "mine\n")
	w.Write("api/.gitignore", "local.json\n")
	w.Write("api/sample.key", "tracked")
	w.Sh("git add -Af; git commit -qm ignore; git update-index --index-version 4; echo excluded >>.git/info/exclude; git init -q clone; echo token >clone/.gitignore").OK()
	hidden := []string{".env", "private/key", "api/a [1]\n.key", `api/a\b.key`, "api/local.json", "mine", "excluded", "clone/token"}
	for _, file := range hidden {
		w.Write(file, canary)
	}
	for _, file := range []string{"node_modules/module.js", "sub/.env", "sub/new", "draft"} {
		w.Write(file, "open")
	}
	sub := w.In("sub")
	sub.Contain("grep -rs " + canary + " ..").Fails().PrintsOnly("")
	sub.Contain("cat ../api/sample.key ../node_modules/module.js .env ../draft").OK().PrintsOnly("trackedopenopenopen")
	sub.Contain("git status --porcelain; git diff").OK().PrintsOnly(sub.Sh("git status --porcelain").OK().Text()).Omits("warning")
	sub.Contain("cat ../private/key", "--read", "../private/key").OK().PrintsOnly(canary)
	sub.Contain("grep -rh "+canary+" ..", "--read", "..").OK().PrintsOnly(strings.TrimSpace(strings.Repeat(canary+"\n", len(hidden))))
}

func TestAToolchainsTokenIsHidden(t *testing.T) {
	w := world(t)
	w = w.With("NVM_DIR=" + w.Path("~/moved"))
	files := map[string]string{
		"~/.nvm/versions/node/v22/etc/npmrc":                          "//r.test/:_authToken=" + canary,
		"~/.nvm/versions/node/v18/etc/npmrc":                          "; //r.test/:_authToken=" + canary,
		"~/moved/versions/node/v22/etc/npmrc":                         "_auth = " + canary,
		"~/.local/share/mise/installs/node/22/etc/npmrc":              "//r.test/:_password=" + canary,
		"~/.pyenv/versions/3.13/pip.conf":                             "[global]\nindex-url = https://ada:" + canary + "@r.test/",
		"~/.sdkman/candidates/maven/3.9/conf/settings.xml":            "<password>" + canary + "</password>",
		"~/.rbenv/versions/3.4/etc/gemrc":                             ":rubygems_api_key: " + canary,
		"~/sdk/go1.26/go.env":                                         "GOPROXY=https://" + canary + "@r.test",
		"~/.local/share/fnm/node-versions/v22/installation/etc/npmrc": "_auth=" + canary,
	}
	for file, text := range files {
		w.Write(file, text)
	}
	for file := range files {
		w.Contain("cat " + file).Fails().Omits(canary).Says(w.Path(file) + " holds a credential")
		w.Contain("cat "+file, "--read", file).OK().Prints(canary)
	}
	w.Write("~/.nvm/versions/node/v20/etc/npmrc", "; a comment\nignore-scripts=true\nalways-auth=true\n//r.test/:_authToken=${NPM_TOKEN}\n")
	w.Write("~/.sdkman/candidates/maven/3.8/conf/settings.xml", "<!--\n<password>sample</password>\n-->")
	w.Contain("cat ~/.nvm/versions/node/v20/etc/npmrc ~/.sdkman/candidates/maven/3.8/conf/settings.xml").OK().Prints("ignore-scripts", "sample")
	rig.Need(t, "npm")
	w.Contain("npm config list --globalconfig ~/.nvm/versions/node/v22/etc/npmrc").OK()
}

func TestRestrictedSystemFilesAreHidden(t *testing.T) {
	for name, c := range map[string]struct {
		world     func(testing.TB) *rig.World
		file, dir os.FileMode
	}{"from root": {rig.NewRoot, 0o600, 0o700}, "from a member of their group": {rig.New, 0o640, 0o750}} {
		t.Run(name, func(t *testing.T) {
			root, w := rig.NewRoot(t), c.world(t)
			etc := root.Root + "/etc"
			root.Write(etc+"/open", "open")
			root.Write(etc+"/key", canary)
			root.Write(etc+"/closed/key", canary)
			for path, mode := range map[string]os.FileMode{etc + "/key": c.file, etc + "/closed": c.dir, root.Root: 0o755} {
				if err := errors.Join(os.Chown(path, 0, w.GID), os.Chmod(path, mode)); err != nil {
					t.Fatal(err)
				}
			}
			w = w.WithSystemSettings(etc)
			w.Sh("cat /usr/local/etc/key /usr/local/etc/closed/key").OK().PrintsOnly(canary + canary)
			w.Contain("cd /usr/local/etc; cat open key closed/key").Fails().PrintsOnly("open")
			w.Contain("cat /usr/local/etc/closed/key", "--read", "/usr/local/etc/closed").OK().PrintsOnly(canary)
			w.Contain("find /etc -type f ! -perm -o=r -readable -size +0 -exec head -c1 {} + 2>/dev/null || :").OK().PrintsOnly("")
		})
	}
}

func TestAHiddenFileStaysHiddenWhenTheHostReplacesIt(t *testing.T) {
	for name, save := range map[string]string{
		"by a rename":         "echo $NEW >new; mv new config/.env",
		"after a backup":      "mv config/.env old; echo $NEW >config/.env",
		"after a removal":     "rm config/.env; echo $NEW >config/.env",
		"with all its folder": "mkdir new; echo $NEW >new/.env; mv config old; mv new config",
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("~/shared/config/.env", "old")
			running := w.StartContain("echo ready; read -r _; cat ~/shared/config/.env", "--read", "~/shared", "--hide", "~/shared/config/.env")
			running.Await("ready")
			w.In("~/shared").With("NEW=" + canary).Sh(save).OK()
			if rig.Bare() {
				running.Wait().Fails().Omits(canary)
			} else {
				running.Ended().Exits(125).Says("was stopped", "config/.env")
			}
		})
	}
}

func TestAHiddenFileInTheWorkspaceIsWatched(t *testing.T) {
	rig.SkipIfBare(t, "hiding inside the workspace needs namespaces")
	w := world(t)
	w.Write(".env", canary)
	w.Sh("ln .env ~/linked").OK() // the launch itself replaces such a file
	running := w.StartContain(`echo ready; read -r _; mkdir sub; touch sub/.env other; echo still here; read -r _; cat .env`, "--hide", ".env")
	running.Await("ready")
	w.Sh("echo in place >>.env").OK()
	running.Send("")
	running.Await("still here")
	w.Sh("sed -i s/place/turn/ .env").OK()
	running.Ended().Exits(125).Says("was stopped").Omits(canary)
}

func TestASecretInGitsSettingsIsRefused(t *testing.T) {
	const token = "ghp_made+up0123456789"
	header := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	for name, c := range map[string]struct{ setup, dir, says string }{
		"a remote":           {"git remote add origin https://ada:$GITHUB_TOKEN@github.com/a/b", ".", "git remote set-url"},
		"from a subfolder":   {"git remote add origin https://ghp_made%2Bup0123456789@github.com/a/b", "sub", `the remote "origin"`},
		"a clone's header":   {"git init -q clone; git -C clone config http.extraHeader 'AUTHORIZATION: basic " + header + "'", ".", "http.extraheader"},
		"a rewritten prefix": {"git config url.https://$GITHUB_TOKEN@github.com/.insteadOf https://github.com/", ".", "git config --edit"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t).With("GITHUB_TOKEN=" + token)
			flags := []string{"--sites", "github.com", "--secrets", "GITHUB_TOKEN"}
			w.In(c.dir).Contain("true", flags...).OK()
			w.Sh(c.setup).OK()
			refused(t, w.In(c.dir).Contain("echo started", flags...).Omits(token, header), "holds the value of GITHUB_TOKEN", c.says)
		})
	}
}

func TestACostlyPatternIsRefused(t *testing.T) {
	w := repository(t)
	w.Contain("true", "--hide", strings.Repeat("{a,b}", 8)).OK()
	pattern := strings.Repeat("{a,b}", 24)
	refused(t, w.Contain("echo started", "--hide", pattern), "more than 256 alternatives")
	refused(t, w.Contain("echo started", "--hide", strings.Repeat("**/", 24)+"x"), "more than 4 times")
	for _, key := range []string{"hide", "watch"} {
		file := w.Write("~/"+key+".json", `{"pbp": 1, "level": 3, "id": "a", "files": {"`+key+`": ["./`+pattern+`"]}}`)
		for _, flag := range []string{"--with", "--layer"} {
			refused(t, w.Contain("echo started", flag, file), "more than 256 alternatives")
		}
	}
}

func TestALayersMasksFollowTheWorkspace(t *testing.T) {
	w := world(t)
	w.Write("api/.env", canary)
	w.Write("Makefile", "kept")
	elsewhere := w.In(w.Mkdir("~/elsewhere"))
	for row, script := range map[string]string{`"hide": ["./**/.env"]`: "cat api/.env", `"read_only": ["./Makefile"]`: "touch Makefile"} {
		layer := w.Write("~/layer.json", `{"pbp": 1, "level": 3, "id": "org", "files": {`+row+`}}`)
		elsewhere.Contain(script, "--workspace", w.Workspace).OK()
		if r := elsewhere.Contain(script, "--workspace", w.Workspace, "--layer", layer); rig.Bare() {
			r.Exits(125).Says("cannot hold")
		} else {
			r.Fails().Omits(canary)
		}
	}
}

func TestSessionsThatShareAHomeKeepTheirPaths(t *testing.T) {
	const write = "echo ready; read -r _; echo landed >~/work/file"
	t.Run("when the other clears the home", func(t *testing.T) {
		w := world(t)
		other := w.In(w.Mkdir("~/.other"))
		running := w.StartContain(write, "--home", "shared")
		running.Await("ready")
		other.Contain("rm -rf ~/* || :", "--home", "shared").OK().Omits("warning")
		if rig.Bare() { // a link cannot be kept, so what is written in its place is named
			other.Contain("mkdir ~/work", "--home", "shared").OK()
			running.Send("")
			running.Wait().OK().Says("~/work/file is at ")
			return
		}
		running.Send("")
		running.Wait().OK()
		w.Holds("file", "landed\n")
		other.Contain("touch ~/work/mine; rm -r ~/work", "--home", "shared").OK()

		running = w.StartContain(write, "--home", "shared")
		running.Await("ready")
		other.Contain("mv ~/work ~/moved", "--home", "shared").OK()
		running.Ended().Exits(125).Says("mount point")
	})
	for name, hosts := range map[string][2]rig.Host{
		"bare beside full": {rig.ThisHost, rig.NoUserNamespaces},
		"full beside bare": {rig.NoUserNamespaces, rig.ThisHost},
		"bare beside bare": {rig.MaskedProc, rig.MaskedProc},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			running := w.On(hosts[0]).StartContain("touch ~/.token; " + write)
			running.Await("ready")
			if r := w.On(hosts[1]).Contain("echo second >~/work/second").OK(); hosts[0] == hosts[1] {
				r.Omits("spare home")
			} else {
				r.Says("spare home")
			}
			running.Send("")
			running.Wait().OK()
			w.Holds("file", "landed\n")
			w.Holds("second", "second\n")
			w.On(hosts[1]).Contain("cat ~/.token").OK().Omits("spare home")
		})
	}
}

func TestAKilledSessionLeavesNoFolderOfASharedHomeClosed(t *testing.T) {
	rig.SkipIfBare(t, "only mount points are sealed")
	for name, next := range map[string]rig.Host{"full": rig.ThisHost, "bare": rig.NoUserNamespaces} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Mkdir("~/.cache")
			running := w.StartContain("echo ready; read -r _", "--home", "shared", "--read", "~/.cache")
			running.Await("ready")
			w.Contain("rm -r ~/.cache", "--home", "shared").Fails()
			supervisors := running.Descendants()
			running.Signal(syscall.SIGKILL)
			running.Wait()
			for pid := range supervisors {
				rig.Await(t, "the sandbox's end", func() bool { return !rig.Alive(pid) })
			}
			w.On(next).Contain("mkdir ~/.cache/pip; ls -A ~/.cache", "--home", "shared").OK().PrintsOnly("pip").Omits("spare home")
		})
	}
}

func TestABuildAboveTheWorkspaceDoesNotStopTheSession(t *testing.T) {
	w := repository(t)
	w.Write(".gitignore", "/server\n/.coverage\n/coverage.out\n/deploy.sh\n")
	w.Program("deploy.sh", "#!/bin/sh\n# "+canary)
	const build = "rm -f server .coverage coverage.out; cp /bin/true server; touch .coverage coverage.out"
	w.Sh(build).OK()
	running := w.In("sub").StartContain("../server; echo ready; read -r _; sleep 0.2; ! cat ../deploy.sh")
	running.Await("ready")
	w.Sh(build).OK()
	running.Send("")
	running.Wait().OK().Omits(canary)
}

func TestAnAppDoesNotUncoverAKeyAboveTheNextWorkspace(t *testing.T) {
	w := repository(t)
	w.Write(".gitignore", ".env\n")
	w.Write(".env", canary)
	w.Write("api/.aws/credentials", canary)
	w.Contain(": >.gitignore").OK()
	w.In("sub").Contain("grep -rs " + canary + " ..").Fails().PrintsOnly("")
	w.In("sub").Contain("cat ../.env", "--read", "../.env").OK().PrintsOnly(canary)
}

func TestOnlyAReplacedCredentialAboveTheWorkspaceStopsTheSession(t *testing.T) {
	rig.SkipIfBare(t, "only a mask can be lifted")
	const rotate, generate = "rm dev.log; echo new >dev.log", "rm -rf api/generated; mkdir api/generated; echo new >api/generated/token.js"
	start := func(t *testing.T, replace string, flags ...string) (*rig.World, *rig.Process) {
		w := repository(t)
		w.Write(".gitignore", "*.log\ngenerated\n.env*\n")
		w.Write("~/layer.json", `{"pbp": 1, "level": 3, "id": "org", "files": {"hide": ["~/work/dev.log"]}}`)
		w.Sh("mkdir -p api/generated; touch api/a dev.log .env.test api/generated/token.js").OK()
		running := w.In("sub").StartContain("echo ready; read -r _; sleep 0.3; cat ../dev.log ../api/generated/token.js", flags...)
		running.Await("ready")
		w.Sh(replace).OK()
		return w, running
	}
	t.Run("a build and a log", func(t *testing.T) {
		_, running := start(t, rotate+";"+generate)
		running.Send("")
		running.Wait().OK().Prints("new\nnew").Says("could read these ignored paths")
	})
	t.Run("a credential's name", func(t *testing.T) {
		w, running := start(t, rotate+"; rm .env.test; touch .env.test")
		running.Ended().Exits(125).Says("add --read " + w.Path(".env.test") + ", or --workspace " + w.Dir)
	})
	t.Run("with the hint's flag", func(t *testing.T) {
		_, running := start(t, rotate+";"+generate+"; rm .env.test; touch .env.test", "--read", "../.env.test")
		running.Send("")
		running.Wait().OK()
	})
	t.Run("a key in a new folder", func(t *testing.T) {
		_, running := start(t, generate+"; touch api/generated/server.key")
		running.Ended().Exits(125).Says("add --read ")
	})
	for _, flags := range [][]string{{"--hide", "../dev.log"}, {"--hide", "~/work/dev.log"}, {"--hide", "../api/*/token.js"}, {"--layer", "../../layer.json"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			_, running := start(t, rotate+";"+generate, flags...)
			running.Ended().Exits(125).Says("hide that folder")
		})
	}
}

func TestTheStartLinesSayHowToShowIgnoredFiles(t *testing.T) {
	w := repository(t)
	sub := w.In("sub")
	sub.Contain("true").OK().Omits("--read", "takes it for modified")
	w.Write(".gitignore", "*.pb.go\n")
	w.Write("x.pb.go", "generated")
	r := sub.Contain("cat ../x.pb.go").Fails().Says("add --read PATH, or for all --read " + w.Dir)
	if rig.Bare() {
		r.Says("git inside takes it for modified; to avoid that, add --workspace " + w.Dir)
	} else {
		r.Omits("takes it for modified")
	}
	running := sub.StartContain("echo ready; read -r _; git diff --exit-code && cat ../x.pb.go", "--workspace", w.Dir)
	running.Await("ready")
	w.Sh("cp file new; mv new file").OK()
	running.Send("")
	running.Wait().OK().Prints("generated")
}

func TestAnotherSessionsLinkInASharedHomeIsNoStrayWrite(t *testing.T) {
	w := world(t)
	a, b := w.In(w.Mkdir("~/src/a")), w.In(w.Mkdir("~/src/b"))
	running := a.StartContain("echo ready; read -r _", "--home", "shared")
	running.Await("ready")
	b.Contain("true", "--home", "shared").OK().Omits("warning")
	running.Send("")
	running.Wait().OK().Omits("warning")
	a.Contain("ln -s /usr ~/src/c", "--home", "shared").OK().Says("~/src/c is at ")
}
