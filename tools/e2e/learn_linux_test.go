package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// learnAll learns until the job succeeds, as the closing lines say to.
func learnAll(t *testing.T, w *rig.World, job string, flags ...string) {
	t.Helper()
	r := w.Contain(job, append(flags, "--learn", "learnt.yaml")...).Fails().Says("--with learnt.yaml --learn learnt.yaml")
	for runs := 1; r.Exit != 0; runs++ {
		r.Says("learnt ").Omits("nothing new")
		if runs > 12 {
			t.Fatalf("learning does not end\n%s\n%s", r, w.Read("learnt.yaml"))
		}
		r = w.Contain(job, append(flags, "--with", "learnt.yaml", "--learn", "learnt.yaml")...)
	}
}

// entries returns the lines of a learnt YAML file after its head, without white space.
func entries(w *rig.World, file string) string {
	_, rest, _ := strings.Cut(w.Read(file), "id: learnt")
	return strings.Join(strings.Fields(rest), " ")
}

func TestALearntPolicyRunsTheSameJobWithNoRefusal(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	site := w.HTTP("data.test", rig.Text("from the site"))
	w.Write("~/notes/plan.txt", "the plan\n")
	w.Write("~/notes/diary.txt", "not for the job\n")
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		w.Write(w.Root+"/corpus/"+name, name)
	}
	w.Mkdir(w.Root + "/results/today")
	w.Mkdir("~/out")
	w.Program("~/tools/greet", "#!/bin/sh\necho hello\n")
	w.Program("~/tools/cat", "#!/bin/sh\n") // a search of PATH ends before it
	w.Write("~/.bashrc", "")
	w.Write("~/.curlrc", "")
	w.Write("~/.cache/tool/old", "")
	w = w.With("PATH=/usr/bin:/bin:" + filepath.Dir(rig.Need(t, "curl")) + ":" + w.Path("~/tools"))
	job := fmt.Sprintf(`test -e ~/.bashrc || :; cat ~/missing 2>/dev/null || :; test -d ~/.cache/tool || mkdir -p ~/.cache/tool
		cat ~/notes/plan.txt; greet; cd %[1]s/home/work
		for n in a b c d e; do cat %[1]s/corpus/$n; done
		echo done > %[1]s/results/today/report; echo done > ~/out/report; cat ~/.profile >/dev/null; curl -sSf %[2]s`, w.Root, site.URL)
	pin := []string{"--resolve", "data.test=127.0.0.1"}

	learnAll(t, w, job, pin...)
	if site.Requests() != 1 {
		t.Errorf("the site had %d requests, and only the last run was allowed one", site.Requests())
	}
	want := []string{"~/notes/plan.txt", "~/tools/greet", w.Root + "/corpus", w.Root + "/results/today", w.Root + "/results/today", "~/out", "~/out", site.Address(), "files:", "read:", "exec:", "write:", "network:", "sites:"}
	got := slices.DeleteFunc(strings.Fields(entries(w, "learnt.yaml")), func(word string) bool { return word == "-" })
	slices.Sort(want)
	if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Errorf("want just %q:\n%s", want, w.Read("learnt.yaml"))
	}
	w.Contain(job, append(pin, "--with", "learnt.yaml")...).OK().Prints("the plan", "hello", "abcde", "from the site").Omits("refused")
	w.Holds(w.Root+"/results/today/report", "done\n")
	w.Sharness("log", "show", "--refused").OK().Omits("refused")
	w.Contain("cat ~/notes/diary.txt", "--with", "learnt.yaml").Fails()

	before := w.Read("learnt.yaml")
	w.Contain(job, append(pin, "--learn", "learnt.yaml")...).Fails().Says("has it already, and was not applied")
	w.Holds("learnt.yaml", before)
}

func TestLearningWithholds(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	for _, file := range []string{"~/.ssh/config", "~/.aws/credentials", "~/.config/gh/hosts.yml", "~/other/.env", "~/private/x", "~/outside/x", "~/fine/x", "~/.bashrc", "~/fine/odd\x1b[2Jname", "~/a", "~/b", "~/c"} {
		w.Write(file, "canary")
	}
	w.Sh("ln -s ~/.ssh keys; ln -s ~/.aws ~/cloud")
	w.Write(w.State("note"), "canary")
	local := w.HTTP("unused.test", rig.Text("canary"))
	r := w.Contain(fmt.Sprintf(`set +e
		cat keys/config ~/cloud/credentials ~/.config/gh/hosts.yml ~/private/x ~/fine/x ~/a ~/b ~/c %s "$HOME/fine/odd$(printf '\033')[2Jname"
		ls ~/other/. >/dev/null; head -c0 ~/other; head -c0 %s; echo x >> %s
		curl -s %s; curl -s http://printer.local; true`, w.State("note"), w.Root, w.Path("~/.bashrc"), local.Direct), "--hide", "~/private", "--learn", "learnt.yaml").OK()
	r.Omits("canary", "\x1b").Says(
		"withheld read ~/.ssh/config: it holds credentials", "credentials: it holds credentials", "gh/hosts.yml: it holds credentials",
		"withheld read ~/private/x: the policy hides it", "note: it is SHarness's own state", "it contains ~/other/.env",
		"its name is not plain text", fmt.Sprint("withheld site localhost:", local.Port), "withheld site http://printer.local")
	if got := entries(w, "learnt.yaml"); got != "files: read: - ~/a - ~/b - ~/c - ~/fine/x" {
		t.Errorf("learnt %s\n%s", got, r)
	}

	w.Write("~/layer.yaml", "pbp: 1\nlevel: 3\nid: org\nfiles: {read: [/usr, /bin, /lib, /lib64, /etc, /opt, ~/work, ~/fine], write: [~/work]}\nnetwork: {sites: ['*.fine.test']}\n")
	w.Contain("set +e; cat ~/outside/x ~/fine/x; curl -s https://a.fine.test; curl -s https://other.test; true", "--layer", w.Path("~/layer.yaml"), "--learn", "layered.yaml").OK().
		Says("withheld read ~/outside/x: the layer", "withheld site other.test: the layer")
	if got := entries(w, "layered.yaml"); got != "files: read: - ~/fine/x network: sites: - a.fine.test" {
		t.Errorf("learnt %s", got)
	}
}

func TestTheLearntFileIsSafeFromTheApp(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("~/data/x", "x")
	w.Write("~/victim", "mine")
	const wider = `printf 'pbp: 1\nlevel: 3\nid: learnt\nfiles: {read: [/]}\n'`

	w.Contain("ln -s "+w.Path("~/victim")+" link.yaml; cat ~/data/x", "--learn", "link.yaml").Fails().Says("link.yaml is left as it is", "learnt read ~/data/x", w.State("learnt"))
	w.Contain("true", "--learn", "link.yaml").Exits(125).Says("symbolic link")
	w.Mkdir("sub")
	w.Contain("mv sub moved; ln -s "+w.Home+" sub; cat ~/data/x", "--learn", "sub/victim").Fails().Says("its folder was moved")
	w.Holds("~/victim", "mine")

	w.Contain(wider+" > planted.yaml; cat ~/data/x", "--learn", "planted.yaml").Fails().Says("held", "planted.yaml")
	w.Contain("true", "--with", "planted.yaml").Exits(125).Says("changed while an app could write it")

	w.Write("notes.yaml", "my notes\n")
	w.Contain("true", "--learn", "notes.yaml").Exits(125).Says("left as it is")
	w.Holds("notes.yaml", "my notes\n")
	w.Contain("true", "--learn", "nowhere/x.yaml").Exits(125).Says("nowhere")

	w.Write("mine.yaml", "# why\r\npbp: 1\r\nlevel: 3\r\nid: mine\r\nenv: [A=b] # kept\r\n")
	w.Contain("cat ~/data/x", "--with", "mine.yaml", "--learn", "mine.yaml").Fails()
	if text := w.Read("mine.yaml"); !strings.Contains(text, "# why\r\n") || !strings.Contains(text, "# kept") {
		t.Errorf("the person's text is lost:\n%s", text)
	}
	w.Contain("cat ~/data/x; echo $A", "--with", "mine.yaml").OK().PrintsOnly("xb")

	w.Contain("grep x ~/data/x", "--learn", "new.json").Fails()
	w.Contain("grep x ~/data/x", "--with", "new.json").OK()
	if drafts, _ := filepath.Glob(w.Path(".sharness-*")); drafts != nil {
		t.Errorf("litter: %q", drafts)
	}
}

func TestAProbeIsLearntOnlyIfTheJobFailsWithoutIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("~/.toolrc", "colour")
	w.Write("~/.otherrc", "")
	w.Contain("cat ~/.toolrc || :", "--learn", "learnt.yaml").OK().Says("learnt nothing new")
	w.Contain("cat ~/.otherrc || :; cat ~/.toolrc", "--learn", "learnt.yaml").Fails().Says("read ~/.toolrc is a guess", "passed over, as probes: ~/.otherrc")
	w.Contain("cat ~/.toolrc", "--with", "learnt.yaml").OK().PrintsOnly("colour")
}

func TestLearningFollowsAScriptToItsInterpreter(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	shell, err := os.ReadFile("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	w.Program("script", "#!"+w.Program(w.Root+"/lang/run", string(shell))+"\necho ran\n")
	w.Write("~/deep/er/file", "x")
	learnAll(t, w, "./script; realpath -e ~/deep/er/file")
	if got := entries(w, "learnt.yaml"); got != fmt.Sprintf("files: exec: - %s/lang/run read: - ~/deep/er/file", w.Root) {
		t.Errorf("learnt %s", got)
	}
}

func TestLearningBesideAReview(t *testing.T) {
	t.Parallel()
	rig.SkipIfBare(t, "a review needs namespaces")
	w := rig.New(t)
	w.Write("old/file", "")
	w.Write("~/data/x", "x")
	w.Program("rename.pl", `rename "old", "new" or die $!`)
	rig.Need(t, "perl")
	w.Contain("perl rename.pl; ls new; cat ~/data/x", "--review", "--ask", "--learn", w.Path("~/learnt.yaml")).Fails().Prints("file").Says("learnt read ~/data/x")
	w.Lacks("new")
}
