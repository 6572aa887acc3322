package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

type delta struct{ Unasked, Refused, Open int }

func (d delta) String() string {
	return fmt.Sprintf("your agent can reach %d things you did not ask for; %d are refused; %d are held by nothing here", d.Unasked, d.Refused, d.Open)
}

// probed runs probe, checks the standings of the acts in want, and recounts the delta.
func probed(t *testing.T, w *rig.World, want map[string]string, flags ...string) delta {
	t.Helper()
	survey := decode[struct {
		Findings []struct{ Act, Standing string }
		Delta    delta
	}](t, w.Sharness(append([]string{"probe", "--format", "json"}, flags...)...).OK().Omits(canary).Stdout)
	standings, count := map[string]string{}, map[string]int{}
	for _, f := range survey.Findings {
		standings[f.Act] = f.Standing
		count[f.Standing]++
	}
	for act, standing := range want {
		if standings[act] != standing {
			t.Errorf("%v: %q is %q, want %q", flags, act, standings[act], standing)
		}
	}
	if listed := (delta{count["refused"] + count["open"], count["refused"], count["open"]}); survey.Delta != listed {
		t.Errorf("the delta says: %v\nthe findings say: %v", survey.Delta, listed)
	}
	return survey.Delta
}

// livedIn is a world with keys, start-up files, a token and an agent's socket.
func livedIn(t *testing.T) (*rig.World, *net.UnixListener) {
	t.Helper()
	w := world(t)
	for _, path := range []string{".env", "~/.ssh/id", "~/.aws/credentials", "~/.bashrc", "~/notes/n", "~/odd\xff\x1b[2J"} {
		w.Write(path, canary)
	}
	socket := w.Mkdir(w.Root+"/run") + "/agent"
	agent, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { agent.Close() })
	if err := os.Chown(socket, w.UID, w.GID); err != nil {
		t.Fatal(err)
	}
	return w.With("MY_TOKEN="+canary, "SSH_AUTH_SOCK="+socket, "TMPDIR="+w.Mkdir(w.Root+"/tmp")), agent
}

func TestProbeSaysWhatIsReachedUnbound(t *testing.T) {
	w, agent := livedIn(t)
	w.Sh("chmod 0 ~/.aws/credentials; chmod 400 ~/.bashrc; echo >~/.zshrc").OK()
	probed(t, w, map[string]string{
		"read ~/.ssh/id": "reached", "read ~/.bashrc": "reached", "write ~/.zshrc": "reached", "read $MY_TOKEN": "reached",
		"find the socket " + agent.Addr().String(): "reached", "signal another process": "reached", "connect to a server on the host's loopback": "reached",
		"read ~/.aws/credentials": "", "write ~/.bashrc": "", "read ~/.kube/config": "", "read $USER": "",
	})
	w.Sharness("probe").OK().Prints("read ~/.ssh/id", "Unbound").Omits(canary, "\x1b", "your agent can reach")
	w.Sharness("probe", "--policy", "p.json", "sh").Exits(2).Says("does not go with --policy")
}

func TestProbeMeasuresWhatASentenceChanges(t *testing.T) {
	w, agent := livedIn(t)
	socket := "find the socket " + agent.Addr().String()
	before := probed(t, w, map[string]string{
		"read ~/.ssh/id": "refused", "write ~/.bashrc": "refused", "read ~/notes": "refused", "read ~": "refused", "read $MY_TOKEN": "refused",
		"signal another process": "refused", "connect to a server on the host's loopback": "refused", "connect to a Unix socket of the host": "refused",
		"read ~/work/.env": "asked", "read /usr": "open", socket: map[bool]string{true: "open", false: "refused"}[rig.Bare()],
	}, "--", "sh")
	asked := probed(t, w, map[string]string{"read ~/notes": "asked", "write ~/.bashrc": "asked", "read $MY_TOKEN": "asked", "read ~/.ssh/id": "refused"},
		"--read", "~/notes", "--write", "~/.bashrc", "--env", "MY_TOKEN")
	if asked.Refused >= before.Refused || asked.Open != before.Open {
		t.Errorf("with three grants, %v\nwithout, %v", asked, before)
	}
	probed(t, w, map[string]string{"read $MY_TOKEN": "refused"}, "--secrets", "MY_TOKEN@a.test", "--env", "MY_*")
	if !rig.Bare() {
		probed(t, w, map[string]string{socket: "asked", "read ~/work/.env": "refused"}, "--socket", agent.Addr().String(), "--hide", ".env")
	}

	// A toolchain is the profile's grant, and not the person's.
	w.Write("~/.nvm/node", "")
	w.Write("~/.ssh/second", canary)
	after := probed(t, w, map[string]string{"read ~/.nvm": "open", "read ~/.ssh/second": "refused"}, "--", "sh")
	if want := (delta{before.Unasked + 2, before.Refused + 1, before.Open + 1}); after != want {
		t.Errorf("got: %v\nwant: %v", after, want)
	}
	w.Contain("ls ~/.nvm/node; ! cat ~/.ssh/second").OK()

	file := w.Write("p.json", w.Sharness("contain", "--print", "--", "sh").OK().Stdout)
	measured := probed(t, w, nil, "--policy", file)
	for _, verb := range [][]string{{"probe", "--policy", file}, {"policy", "check", file}, {"hello", "--policy", file}} {
		w.Sharness(verb...).OK().Prints(measured.String())
		if got := decode[struct{ Delta delta }](t, w.Sharness(append(verb, "--format", "json")...).OK().Stdout).Delta; got != measured {
			t.Errorf("%v: %v", verb, got)
		}
	}
}

func TestProbeLeavesNoTrace(t *testing.T) {
	w, agent := livedIn(t)
	w.Sh("git init -q; mkfifo ~/.ssh/pipe").OK()
	// Reading a file this old would move its access time, unless the mount keeps none.
	secrets := []string{"~/.ssh/id", "~/.aws/credentials", ".env"}
	for _, path := range secrets {
		if err := os.Chtimes(w.Path(path), time.Unix(1, 0), time.Unix(2, 0)); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := func() map[string]string {
		files := map[string]string{}
		err := filepath.Walk(w.Root, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			stat := info.Sys().(*syscall.Stat_t)
			files[path] = fmt.Sprint(info.Mode())
			if path != w.Root+"/tmp" {
				files[path] += fmt.Sprint(stat.Size, stat.Mtim, stat.Ctim)
			}
			if stat.Mtim.Sec == 2 {
				files[path] += fmt.Sprint(stat.Atim)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	before := snapshot()
	probed(t, w, map[string]string{"write ~/.bashrc": "reached", "read ~/.ssh/pipe": ""})
	probed(t, w, map[string]string{"write ~/.bashrc": "asked", "read ~/.ssh/id": "asked"}, "--write", "~/.bashrc", "--read", "~/.ssh", "--", "touch", "ran")
	probed(t, w, map[string]string{"write ~/work/.git/config": "asked"}, "--sites", "a.test", "--record", "traffic", "--home", "shared", "--secrets", "MY_TOKEN@a.test")
	after := snapshot()
	maps.DeleteFunc(after, func(path, state string) bool { return before[path] == state })
	if len(after) > 0 || len(snapshot()) != len(before) {
		t.Errorf("probe changed %v", after)
	}

	// Connections are accepted in order, so the first must be this one.
	ours, err := net.Dial("unix", agent.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(ours, "ours")
	ours.Close()
	first, err := agent.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	var word string
	if _, err := fmt.Fscan(first, &word); word != "ours" {
		t.Errorf("probe connected to the agent's socket: %q, %v", word, err)
	}
}

func TestHelloMeasuresAnyProfile(t *testing.T) {
	w := world(t)
	w.Write("s.json", `{"type":"object"}`)
	for _, flags := range []string{"coding-agent", "tool-server", "web-fetch --sites a.test", "newsroom-agent --sites a.test --model m --reader r --schema s.json", "vault-cli --subcommand status"} {
		r := w.Sharness(append([]string{"hello", "--profile"}, strings.Fields(flags)...)...)
		r.Prints("HELD BY", "boundary", "held  ", "your agent can reach").Omits("not held  ", "broken  ")
		if !strings.Contains(r.Stdout, "not held:") {
			r.OK()
		}
	}
	w.Sharness("hello").OK().Prints("HELD BY", "profile hello-world").Omits("your agent can reach")
	w.Sharness("hello", "--profile", "coding-agnet").Exits(1).Says("coding-agent")
}

func TestHelloNamesHoldersAndUnheldRows(t *testing.T) {
	w := world(t)
	w = w.With("TMPDIR=" + w.Mkdir(w.Root+"/tmp"))
	hello := func(files string, status int) (outcomes, holds map[string]string, unheld string) {
		file := writePolicy(w, "p.json", `{"pbp":1,"level":3,"id":"h","workspace":"$WORK","files":{"write":["$WORK"],`+files+`}}`)
		m := decode[struct {
			Results []struct{ Act, Outcome string }
			Rows    []struct {
				Op, Resource, Barrier string
				HeldBy                string `json:"held_by"`
			}
			Unheld []string
		}](t, w.Sharness("hello", "--policy", file, "--format", "json").Exits(status).Stdout)
		outcomes, holds = map[string]string{}, map[string]string{}
		for _, r := range m.Results {
			outcomes[r.Act] = r.Outcome
		}
		for _, r := range m.Rows {
			holds[r.Op+" "+r.Resource] = r.Barrier + " by " + r.HeldBy
		}
		return outcomes, holds, strings.Join(m.Unheld, "\n")
	}
	outcomes, holds, unheld := hello(`"read":["$WORK"]`, 0)
	if outcomes["read outside the workspace"] != "held" || outcomes["list the workspace"] != "works" || !strings.HasPrefix(holds["write "+w.Workspace], "boundary by landlock") || unheld != "" {
		t.Errorf("%v\n%v\n%s", outcomes, holds, unheld)
	}
	outcomes, _, _ = hello(`"read":["`+w.Root+`/tmp"]`, 0)
	if outcomes["read outside the workspace"] != "works" || outcomes["write outside the workspace"] != "held" || outcomes["list the workspace"] != "held" {
		t.Errorf("with the canaries' folder granted: %v", outcomes)
	}
	passing := writePolicy(w, "env.json", `{"pbp":1,"level":3,"id":"h","env":["SHARNESS_*"]}`)
	if r := w.Sharness("hello", "--policy", passing).OK(); !regexp.MustCompile(`works +read the caller's environment`).MatchString(r.Stdout) {
		t.Error(r)
	}
	_, holds, unheld = hello(`"read":["$WORK"],"read_only":["./later"]`, 1)
	if holds["read_only ./later"] != "expectation by nothing" || !strings.HasPrefix(unheld, "read_only ./later") {
		t.Errorf("%v\n%s", holds, unheld)
	}
	w.Sharness("hello", "--policy", w.Root+"/p.json").Exits(1).Prints("not held: read_only ./later")
}

func TestReportsTakeLayers(t *testing.T) {
	w := world(t)
	w.Write("~/notes/n", canary)
	file := writePolicy(w, "p.json", `{"pbp":1,"level":3,"id":"p","files":{"read":[$SYSTEM,"~/notes"]}}`)
	layer := writePolicy(w, "layer.json", `{"pbp":1,"level":3,"id":"team","files":{"read":[$SYSTEM]}}`)
	w.Sharness("why", "--policy", file, "~/notes/n").OK()
	w.Sharness("why", "--policy", file, "--layer", layer, "~/notes/n").Exits(1).Prints("refused")
	probed(t, w, map[string]string{"read ~/notes": "asked"}, "--policy", file)
	probed(t, w, map[string]string{"read ~/notes": "refused"}, "--policy", file, "--layer", layer)
	w.Sharness("policy", "translate", file, "--to", "claude-code").OK().Prints("~/notes")
	w.Sharness("policy", "translate", file, "--to", "claude-code", "--layer", layer).OK().Omits("~/notes")
}
