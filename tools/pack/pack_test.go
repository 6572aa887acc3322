package main

import (
	"debug/buildinfo"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refuses(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a refusal with %q", err, want)
	}
}

// repository is a checkout that a test made.
type repository struct {
	checkout
	t *testing.T
}

func newRepository(t *testing.T, dir string, files tree) repository {
	if _, err := exec.LookPath("git"); err != nil {
		testskip.Missing(t, "git")
	}
	r := repository{checkout{dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}, t}
	succeeds(t, files.write(dir))
	r.do("init", "-q", "-b", "main")
	r.commitAll()
	return r
}

func (r repository) do(args ...string) string {
	r.t.Helper()
	return must[string](r.t)(r.text(nil, args...))
}

func (r repository) commitAll() {
	r.t.Helper()
	r.do("add", "-A")
	r.do("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Change")
}

// small has a module that requires one beneath it, which requires it in turn.
func small(t *testing.T) repository {
	files := tree{}
	for name, text := range map[string]string{
		"LICENSE":                    "terms\n",
		"go.work":                    "go 1.26.0\n\nuse (\n\t./packages/door\n\t./packages/door/twin\n)\n",
		versionFile:                  "unreleased\n",
		"packages/door/go.mod":       "module @/packages/door\n\ngo 1.26.0\n\nrequire @/packages/door/twin v0.0.0\n\nreplace @/packages/door/twin => ./twin\n",
		"packages/door/door.go":      "package door\n\nimport _ \"@/packages/door/twin\"\n",
		"packages/door/twin/go.mod":  "module @/packages/door/twin\n\ngo 1.26.0\n\nrequire @/packages/door v0.0.0\n\nreplace @/packages/door => ..\n",
		"packages/door/twin/twin.go": "package twin\n",
	} {
		files[name] = []byte(strings.ReplaceAll(text, "@/", modulePrefix))
	}
	return newRepository(t, t.TempDir(), files)
}

func kept() (string, []string, error) { return "0001", nil, nil }

func TestAReleaseIsDetachedAndCanBeMadeAgain(t *testing.T) {
	r := small(t)
	head := r.do("rev-parse", "HEAD")
	succeeds(t, release(r.checkout, "v1.2.3", kept, io.Discard))
	tags := r.do("tag", "--points-at", "v1.2.3")
	if want := "packages/door/twin/v1.2.3\npackages/door/v1.2.3\nv1.2.3"; tags != want {
		t.Errorf("the tags are\n%s", tags)
	}
	if r.do("rev-parse", "HEAD") != head || r.do("rev-parse", "v1.2.3^") != head || r.do("status", "--porcelain")+r.do("branch", "--contains", "v1.2.3") != "" {
		t.Error("the release is not beside an untouched checkout")
	}
	if mod := r.do("show", "v1.2.3:packages/door/go.mod"); strings.Contains(mod, "replace") || !strings.Contains(mod, "twin v1.2.3") {
		t.Errorf("go.mod is\n%s", mod)
	}
	id := r.do("rev-parse", "v1.2.3")
	r.do(append([]string{"tag", "-d"}, strings.Fields(tags)...)...)
	t.Setenv("TZ", "Asia/Tokyo")
	r.do("config", "user.name", "another")
	succeeds(t, release(r.checkout, "v1.2.3", kept, io.Discard))
	if again := r.do("rev-parse", "v1.2.3"); again != id {
		t.Errorf("the commit was %s, and is %s", id, again)
	}

	r.do("checkout", "-q", "v1.2.3")
	tagged := must[commit](t)(r.head())
	for name, data := range must[*sources](t)(stamp(tagged, "")).files {
		if string(data) != string(tagged.files[name]) {
			t.Errorf("stamping a release again makes %s\n%s", name, data)
		}
	}
}

func TestWhatAReleaseRefuses(t *testing.T) {
	r := small(t)
	try := func(version string) error { return release(r.checkout, version, kept, io.Discard) }
	refuses(t, try(""), "VERSION=")
	for _, version := range []string{"1.2.3", "v1.2", "v2.0.0", "v1.2.3+build", "v0.0.0-20260102030405-0123456789ab", "v1.2.3 x"} {
		refuses(t, try(version), "is not like v1.2.3")
	}
	err := release(r.checkout, "v1.0.0", func() (string, []string, error) { return "0009", []string{"catalogue.json"}, nil }, io.Discard)
	refuses(t, err, "set 0009 in catalogue.json")
	refuses(t, err, "-release 0010")

	succeeds(t, tree{"packages/door/new.go": []byte("package door\n")}.write(r.dir))
	refuses(t, try("v1.0.0"), "packages/door/new.go")
	r.commitAll()
	succeeds(t, tree{"LICENSE": []byte("others\n")}.write(r.dir))
	refuses(t, try("v1.0.0"), "LICENSE")
	refuses(t, dist(r.checkout, "", []string{"386"}, io.Discard), "only for amd64 and arm64")
	r.commitAll()

	r.do("tag", "packages/door/v1.0.0")
	refuses(t, try("v1.0.0"), "packages/door/v1.0.0 exists")
	if tags := r.do("tag"); tags != "packages/door/v1.0.0" {
		t.Errorf("the refusals left the tags\n%s", tags)
	}
	succeeds(t, try("v1.0.1"))

	mod := must[[]byte](t)(os.ReadFile(filepath.Join(r.dir, "packages/door/go.mod")))
	succeeds(t, tree{"packages/door/go.mod": append(mod, "replace example.com/a => ../a\n"...)}.write(r.dir))
	r.commitAll()
	refuses(t, try("v1.0.2"), "replaces example.com/a")
}

func TestAModuleHasItsOwnFilesAndTheLicence(t *testing.T) {
	head := must[commit](t)(small(t).head())
	s := must[*sources](t)(stamp(head, ""))
	if !strings.HasPrefix(s.version, "v0.0.0-dev.") || !strings.HasSuffix(s.version, ".g"+head.id[:12]) {
		t.Errorf("the version is %s", s.version)
	}
	files := must[tree](t)(unzip(must[tree](t)(s.proxy())[modulePrefix+"packages/door/@v/"+s.version+".zip"]))
	root := modulePrefix + "packages/door@" + s.version + "/"
	if string(files[root+"LICENSE"]) != "terms\n" || string(files[root+"release/VERSION"]) != s.version+"\n" || files[root+"twin/twin.go"] != nil {
		t.Errorf("the zip has %q", files)
	}
}

func TestOnlyModulesInGoSumAreShipped(t *testing.T) {
	s := &sources{modules: map[string]*packedModule{"cmd/a": {}}, files: tree{"cmd/a/go.sum": []byte("example.com/b v1.0.0 h1:right=\n")}}
	with := func(sum string) error {
		return s.checkSums("cmd/a", &buildinfo.BuildInfo{Deps: []*debug.Module{{Path: "example.com/b", Version: "v1.0.0", Sum: sum}}})
	}
	succeeds(t, with("h1:right="))
	refuses(t, with("h1:other="), "is not in cmd/a/go.sum")
}

func TestHelpStaysTextInAPage(t *testing.T) {
	if got, want := line(".so x\n'é' --a \\n"), `\&.so x \(aq\[u00E9]\(aq \-\-a \en`+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
