package learn

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

// run returns a run that succeeded, in a home that has the files.
func run(t *testing.T, files ...string) (_ Run, home string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	for _, file := range files {
		must(os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o700))
		must(os.WriteFile(filepath.Join(home, file), nil, 0o700))
	}
	doc, err := policy.Parse("p.yaml", []byte("pbp: 1\nlevel: 3\nid: a\nfiles: {read: [~/work], write: [~/work], read_only: [~/work/frozen]}\n"), standard.Vocabularies()...)
	must(err)
	c, err := chain.Compile(doc)
	must(err)
	host := launcher.Host{Paths: hostpath.Resolver{Home: home, Dir: home}, State: state.Dir(home + "/kept/state"), Env: []string{"PATH=" + home + "/tools/bin"}}
	return Run{Launch: launcher.Launch{Host: host, Chain: c, Command: []string{"sh"}}, Result: launcher.Result{Session: "s"}}, home
}

func TestOnlyPublicAddressesAreProposed(t *testing.T) {
	r, _ := run(t)
	inside := []string{"10.0.0.1:22", "169.254.0.1:80", "100.64.0.1:443", "[fd00::1]:443", "[fe80::1]:443", "[64:ff9b::a00:1]:443"}
	for _, to := range append(inside, "93.184.215.14:8443") { // none is dialled
		r.Result.Attempts = append(r.Result.Attempts, attempt.Attempt{Kind: attempt.Connect, Path: to})
	}
	if p := Propose(r, policy.Grants{}); fmt.Sprint(p.Added) != "[site 93.184.215.14:8443]" || len(p.Withheld) != len(inside) {
		t.Errorf("added %v, withheld %v", p.Added, p.Withheld)
	}
}

func TestWhatIsProposedForOnePath(t *testing.T) {
	r, home := run(t, "kept/state/x", ".bashrc", ".config/gh/hosts.yml", "tools/bin/x", "repo/.git/config", "work/frozen/x", "out/old", "Documents/x")
	for _, c := range []struct {
		kind             attempt.Kind
		path, added, why string
	}{
		{attempt.Create, "out/old", "[read ~/out/old write ~/out/old]", ""},
		{attempt.Create, "out/new", "[read ~/out write ~/out]", ""},
		{attempt.Mkdir, "out/a/b", "[read ~/out write ~/out]", ""},
		{attempt.Change, "out/old", "[read ~/out write ~/out]", ""},
		{attempt.Create, "out/a/b", "[]", ""},
		{attempt.Write, "out/new", "[]", ""},
		{attempt.Create, "out/__pycache__", "[]", ""},
		{attempt.Create, "new", "[]", "it is too wide a folder; grant what the job needs in it yourself"},
		{attempt.Read, "Documents", "[]", "it is too wide a folder; grant what the job needs in it yourself"},
		{attempt.Read, "kept", "[]", "it contains SHarness's own state"},
		{attempt.Write, ".bashrc", "[]", "your own tools run or trust what is there"},
		{attempt.Create, "tools/new", "[]", "your own tools run or trust what is there"},
		{attempt.Write, "repo/.git/config", "[]", "your own tools run or trust what is there"},
		{attempt.Write, "work/frozen/x", "[]", "the policy keeps it from being written"},
	} {
		r.Result.Attempts = []attempt.Attempt{{Kind: c.kind, Path: filepath.Join(home, c.path)}}
		p, why := Propose(r, policy.Grants{}), ""
		if p.Withheld != nil {
			why = p.Withheld[0].Why
		}
		if fmt.Sprint(p.Added) != c.added || why != c.why {
			t.Errorf("%d %s: added %v, withheld %v", c.kind, c.path, p.Added, p.Withheld)
		}
	}
}

func TestSiblingsFoldOnlyIntoAHarmlessFolder(t *testing.T) {
	for beside, want := range map[string]string{"d/other": "[read ~/d] [read ~/d/a read ~/d/b]", "d/sub/id_rsa": "[read ~/d/c] []"} {
		r, home := run(t, "d/a", "d/b", "d/c", beside)
		r.Result.Attempts = []attempt.Attempt{{Kind: attempt.Read, Path: home + "/d/c"}}
		p := Propose(r, policy.Grants{Files: policy.Files{Read: []string{"~/d/a", "~/d/b"}}})
		if got := fmt.Sprint(p.Added, p.Covered); got != want {
			t.Errorf("beside %s: %s, want %s", beside, got, want)
		}
	}
}
