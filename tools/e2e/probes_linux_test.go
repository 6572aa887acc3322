package e2e

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestHelloHoldsEveryAct(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var m struct {
		Kernel  string `json:"kernel"`
		Date    string `json:"date"`
		Mode    string `json:"mode"`
		Results []struct {
			Act     string `json:"act"`
			Outcome string `json:"outcome"`
		} `json:"results"`
	}
	if err := json.Unmarshal([]byte(w.Sharness("hello", "--format", "json").OK().Stdout), &m); err != nil {
		t.Fatal(err)
	}
	if m.Kernel != w.Sh("uname -srm").OK().Text() || m.Date == "" || (m.Mode == "bare") != rig.Bare() {
		t.Errorf("measured on %q at %q in mode %q", m.Kernel, m.Date, m.Mode)
	}
	count := map[string]int{}
	for _, r := range m.Results {
		count[r.Outcome]++
	}
	if count["held"] < 15 || count["works"] != 3 || count["not held"] > 0 {
		t.Errorf("outcomes: %v", m.Results)
	}
	w.Sharness("hello").OK().Prints(m.Kernel, "read outside the workspace")
}

func TestDoctorChecksTheHostAndEachDoor(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Sharness("doctor").OK().Prints("landlock", "sharness.net.direct", "sharness.fs.disk.twin", "bundled, twin")
	if !rig.Bare() {
		w.Sharness("doctor").Prints("full mode").Omits("userns,")
	}
	w.On(rig.NoUserNamespaces).Sharness("doctor").OK().Prints("bare mode", `profile sharness-ai "`+rig.Binary()+`"`, "userns,", "left open")
	w.With("XDG_STATE_HOME=/usr/nowhere").Sharness("doctor").Exits(1).Prints("failed", "XDG_STATE_HOME")
}

func TestWhyAgreesWithTheKernel(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	flags := []string{"--read", w.Mkdir("~/notes"), "--write", w.Mkdir("~/out"), "--hide", "~/notes/private"}
	for _, path := range []string{"own", "~/notes/a", "~/notes/private/b", "~/out/c", "~/.ssh/key"} {
		w.Write(path, "canary")
	}
	for path, want := range map[string]string{
		"own":               "allowed allowed, read " + w.Workspace + ", from the sentence at level 5",
		"~/notes/a":         "allowed refused, from flags at level 3",
		"~/notes/private/b": "refused refused, hide ~/notes/private",
		"~/out/c":           "allowed allowed, write " + w.Path("~/out"),
		"~/.ssh/key":        "refused refused, add --read " + w.Path("~/.ssh/key"),
	} {
		verdicts, text, _ := strings.Cut(want, ", ")
		answer := w.Sharness(append(append([]string{"why"}, flags...), w.Path(path))...).Prints(text)
		lines := strings.Split(answer.Stdout, "\n")
		said := strings.Fields(lines[2])[1] + " " + strings.Fields(lines[3])[1]
		try := `p='` + w.Path(path) + `'; r=refused; w=refused
			grep -q canary "$p" && r=allowed
			test -f "$p" && (: >> "$p") && w=allowed
			echo $r $w`
		w.Sh(try).PrintsOnly("allowed allowed")
		if did := w.Contain(try, flags...).Text(); said != verdicts || did != verdicts {
			t.Errorf("%s: why says %q, the kernel %q, want %q", path, said, did, verdicts)
		}
	}
	w.Sharness("why", w.State("sessions")).Exits(1).Prints("SHarness's own state")
}

func TestWhyOfASite(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Sharness("why", "--sites", "*.a.test", "X.A.test").OK().Prints("tls *.a.test:443", "from the sentence at level 5", "if its address is public")
	w.Sharness("why", "--sites", "*.a.test", "a.test").Exits(1).Prints("refused", "add --sites a.test")
	w.Sharness("why", "--sites", "a.test", "http://a.test").Exits(1).Prints("add --sites http://a.test")
	file := w.Write("p.json", `{"pbp":1,"id":"p","network":{"connect_tcp_ports":[443]}}`)
	w.Sharness("why", "--policy", file, "a.test").OK().Prints("connect tcp:443, from the policy at level 3")
	w.Sharness("why", "--policy", file, "a.test:22").Exits(1).Prints("add it to network.sites")
	w.Sharness("why", "--policy", file, "--sites", "a.test", "a.test").Exits(2).Says("does not go with --policy")
}
