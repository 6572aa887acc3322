package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestDefaultsKeepUserAndPaths(t *testing.T) {
	w := world(t)
	facts := `id -u; pwd; echo "$HOME"`
	if rig.Bare() { // HOME names the private home's own folder
		facts = `id -u; pwd; test -d "$HOME"`
	}
	w.Contain(facts + `; echo made >file`).OK().PrintsOnly(w.Sh(facts).OK().Text())
	w.Holds("file", "made\n")
	w.In(w.Mkdir("deep/er")).Contain(`pwd`, "--workspace", w.Workspace).OK().PrintsOnly(w.Path("deep/er"))
}

func TestDefaultsHideTheRealHome(t *testing.T) {
	w := world(t)
	for _, file := range []string{"~/.ssh/id_ed25519", "~/.cargo/credentials.toml", "~/other-project/notes", w.Root + "/beside-the-home"} {
		read := "cat " + w.Write(file, canary)
		w.Mkdir("~/.cargo/bin")
		w.Contain(read).Fails().Omits(canary)
		w.Contain(read, "--read", w.Path(file)).OK().PrintsOnly(canary)
	}
}

func TestDefaultsHideTheEnvironment(t *testing.T) {
	w := world(t).With("API_TOKEN=" + canary)
	const everywhere = `env; cat /proc/[0-9]*/environ 2>/dev/null || :`
	w.Contain(everywhere).OK().Prints("LANG=C.UTF-8").Omits(canary)
	w.Contain(everywhere, "--env", "API_TOKEN").OK().Prints("API_TOKEN=" + canary)
	w.Contain(`echo "$API_TOKEN"`, "--env", "API_TOKEN=other=text").OK().PrintsOnly("other=text")
}

func TestDefaultsKeepWritesInTheWorkspace(t *testing.T) {
	w := world(t)
	outside := w.Mkdir("~/other")
	write := "echo changed >" + w.Write("~/other/file", "original")
	w.Contain(write).Fails()
	w.Contain(write, "--read", outside).Fails()
	w.Contain("ln -s ../other/file link; echo changed >link", "--read", outside).Fails()
	w.Holds("~/other/file", "original")
	w.Contain(write, "--write", outside).OK()
	w.Holds("~/other/file", "changed\n")
}

func TestDefaultsHideOtherProcesses(t *testing.T) {
	w := world(t)
	other := w.Start("sh", "-c", "echo ready; read line")
	other.Await("ready")
	// The one that is looked at starts beside the launcher, so that both are in one user namespace.
	// Its environ reads as empty during execve, so wait until it sleeps under its own name.
	look := `sleep 1000 >/dev/null 2>&1 & trap "kill $!" EXIT
		until grep -q '(sleep) S' /proc/$!/stat; do sleep 0.01; done
		%s cat /proc/$!/environ`
	w.With("MARK=" + canary).Sh(fmt.Sprintf(look, "sharness-ai contain --")).Fails().Omits(canary)
	w.With("MARK=" + canary).Sh(fmt.Sprintf(look, "")).OK().Prints(canary)

	kill := "kill -KILL " + strconv.Itoa(other.PID())
	w.Contain(kill).Fails()
	if !rig.Alive(other.PID()) {
		t.Fatal("the app killed a process outside")
	}
	w.Sh(kill).OK()
	other.Ended().Exits(137)
}

func TestTempFilesArePrivate(t *testing.T) {
	w := world(t)
	shared := "$(mktemp -p /dev/shm)"
	if rig.Bare() { // it is the host's, so it takes a grant
		w.Contain("rm " + shared).Fails()
		w.Contain("rm "+shared, "--write", "/dev/shm").OK()
		shared = ""
	}
	script := `test -d "${TMPDIR:-/tmp}"; for file in $(mktemp) $(mktemp -d)/file ` + shared + `; do echo data >"$file"; test -s "$file"; echo "$file"; done`
	inside := w.Contain(`test -n "$TMPDIR"; ` + script).OK().Text()
	w.With("FILES=" + inside).Sh(`for file in $FILES; do test ! -e "$file"; done`).OK()

	outside := w.Sh(`file=$(mktemp); echo ` + canary + ` >"$file"; echo "$file"`).OK().Text()
	defer w.Sh("rm " + outside)
	w.Contain("cat " + outside).Fails()
	w.Contain("cat "+outside, "--read", outside).OK().PrintsOnly(canary)
}

func TestStreamsPassThrough(t *testing.T) {
	w := world(t)
	w.Sh(`printf 'a\0b\r\n' | sharness-ai contain -q -- od -An -c`).OK().PrintsOnly(`a  \0   b  \r  \n`)
	w.Sh(`echo in >~/in; sharness-ai contain -q -- sh -ec 'cat; echo err >&2' <~/in >~/out 2>~/err`).OK()
	w.Holds("~/out", "in\n")
	w.Holds("~/err", "err\n")
	w.Sh(`echo in | sharness-ai contain -q -- sh -ec 'cat /dev/stdin >/dev/stdout' | cat`).OK().PrintsOnly("in")
	w.Sh(`sharness-ai contain -q -- sh -ec 'echo logged >/dev/stderr' 2>~/log`).OK()
	w.Holds("~/log", "logged\n")
	w.Sh(`sharness-ai contain -q -- yes | head -n 1`).OK().PrintsOnly("y")
}

func TestAsRoot(t *testing.T) {
	t.Parallel()
	w := rig.NewRoot(t)
	site := w.HTTP("site.test", rig.Text("served"))
	secret := w.Write("~/secret", canary)
	w.Contain(`echo made >file; id -u; grep CapEff /proc/self/status; `+get(site.Name, site.Port), site.Flags()...).OK().Prints("0\n", "0000000000000000", "served")
	w.Holds("file", "made\n")
	w.Contain("cat " + secret).Fails()
	w.Contain("echo changed >"+secret, "--read", secret).Fails()
	w.Contain("cat "+secret, "--read", secret).OK().PrintsOnly(canary)
	const shadow = `test -n "$(head -c 1 /etc/shadow)"`
	w.Contain(shadow).Fails()
	w.Sh(shadow).OK()
}
