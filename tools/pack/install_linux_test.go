//go:build slow

package main

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// These tests have no network. Other people's modules come from the module cache, as a file proxy.
func TestMain(m *testing.M) { rig.Main(m) }

const version = "v0.9.0-test"

// published is a copy of this checkout, after `make release dist`.
type published struct {
	repository
	// scratch can be read by the user who runs the programs.
	scratch string
	// others is the proxy of other people's modules.
	others string
}

// sh runs a script as the tests' own user, who has the build cache.
func sh(dir, script string, env ...string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = slices.Concat(cmd.Environ(), []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOPROXY=off", "GOWORK=", "VERSION=", "ARCHS="}, env)
	out, err := output(cmd)
	return strings.TrimSpace(string(out)), err
}

func read(t *testing.T, elements ...string) []byte {
	t.Helper()
	return must[[]byte](t)(os.ReadFile(filepath.Join(elements...)))
}

func copyCheckout(t *testing.T) published {
	files, root := tree{}, rig.Checkout("")
	names := must[[]byte](t)(checkout{dir: root}.git(nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
	for name := range strings.SplitSeq(string(names), "\x00") {
		if data, err := os.ReadFile(filepath.Join(root, name)); err == nil {
			files[name] = data
		}
	}
	scratch := rig.New(t).Root
	cache := must[string](t)(sh(scratch, "go env GOMODCACHE"))
	return published{newRepository(t, filepath.Join(scratch, "checkout"), files), scratch, fileURL(cache + "/cache/download")}
}

// quoted returns the command that a message puts in backquotes.
func quoted(t *testing.T, message string) string {
	t.Helper()
	match := regexp.MustCompile("`(go [^`]+)`").FindStringSubmatch(message)
	if match == nil {
		t.Fatalf("there is no command in %q", message)
	}
	return match[1]
}

func TestEveryWayToInstall(t *testing.T) {
	p := copyCheckout(t)
	// Whatever this checkout has kept, the newest set is now not today's data.
	succeeds(t, tree{"packages/chain/releases/9998.json": []byte(`{"pbp":1,"stock":{}}`)}.write(p.dir))
	p.commitAll()
	_, err := sh(p.dir, "make release VERSION="+version)
	refuses(t, err, "differs from the kept set 9998")
	refuses(t, err, "profiles/coding-agent.json")
	must[string](t)(sh(p.dir, quoted(t, err.Error())))
	p.commitAll()
	must[string](t)(sh(p.dir, "make release dist VERSION="+version+"; cd dist; sha256sum --strict -c SHA256SUMS"))
	for _, kind := range []string{"proxy", "linux_amd64", "linux_arm64"} {
		must[string](t)(sh(p.scratch, fmt.Sprintf("mkdir %s; tar -xzf checkout/dist/*_%[1]s.tar.gz --strip-components=1 -C %[1]s", kind)))
	}
	for _, test := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"archive", p.archive}, {"manual", p.manual}, {"go install", p.goInstall}, {"one door", p.oneDoor},
		{"checkout", p.fromCheckout}, {"the tag gives the same bytes", p.again},
	} {
		t.Run(test.name, func(t *testing.T) { t.Parallel(); test.run(t) })
	}
}

func (p published) native(name string) string {
	return filepath.Join(p.scratch, "linux_"+runtime.GOARCH, name)
}

// route returns the environment of someone with an empty module cache and no programs, and their bin folder.
func (p published) route(t *testing.T, git bool) (env []string, bin string) {
	gopath := rig.New(t).Root
	env = []string{"GOPATH=" + gopath, "GOMODCACHE=", "GOBIN=", "GOSUMDB=off", "GOFLAGS=-trimpath -ldflags=-s -modcacherw"}
	if git {
		env = append(env, "GOPROXY="+p.others, "GOPRIVATE=github.com/sharness-ai", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://"+p.dir+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+path.Clean(modulePrefix))
	} else {
		env = append(env, "GOPROXY="+fileURL(filepath.Join(p.scratch, "proxy"))+","+p.others)
	}
	return env, filepath.Join(gopath, "bin")
}

// user returns a world whose only SHarness is in bin.
func user(t *testing.T, bin string) *rig.World {
	return rig.New(t).With("PATH=" + bin + ":/usr/bin:/bin")
}

// works has the front door in bin hold a command to one site of two.
func works(t *testing.T, bin string) {
	t.Helper()
	rig.Need(t, "curl")
	w := user(t, bin)
	w.Exec(frontDoor, "--version").OK().PrintsOnly(frontDoor + " version " + version)
	allowed, other := w.HTTP("allowed.test", rig.Text("reached")), w.HTTP("other.test", rig.Text("other"))
	contain := func(flags []string, site *rig.Site) *rig.Result {
		return w.Exec(frontDoor, slices.Concat([]string{"contain"}, flags, []string{"--", "curl", "-sSf", site.URL})...)
	}
	contain(allowed.Flags(), allowed).OK().PrintsOnly("reached")
	contain(allowed.Flags("--resolve", "other.test=127.0.0.1"), other).Fails().Says("refused other.test")
	contain(other.Flags(), other).OK().PrintsOnly("other")
}

func (p published) archive(t *testing.T) {
	works(t, p.native("bin"))
	w := user(t, p.native("bin"))
	w.Exec(frontDoor, "components").OK().Omits("missing")
	mains := strings.Fields(must[string](t)(sh(p.dir, `go list -e -f '{{if eq .Name "main"}}{{.ImportPath}}{{end}}' work | grep /cmd/`)))
	for _, main := range mains {
		name := path.Base(main)
		w.Exec(name, "--version").OK().PrintsOnly(name + " version " + version)
		for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			f := must[*elf.File](t)(elf.Open(filepath.Join(p.scratch, "linux_"+arch, "bin", name)))
			if f.Machine != machine || f.Section(".interp") != nil || f.Section(".dynamic") != nil {
				t.Errorf("%s is not a static program for %s", name, arch)
			}
			f.Close()
		}
	}
	w.Exec("sharness-ai-fs", "serve", "--target", "disk").Exits(1).Says("sharness-ai-fs-disk: ", "--root") // by way of a link
	read(t, p.native(docFolder), "licenses/github.com/spf13/cobra/LICENSE.txt")
}

func (p published) manual(t *testing.T) {
	rig.Need(t, "mandoc")
	w := user(t, p.native("bin")).In(p.native("share"))
	w.Sh("mandoc -Tlint -Wwarning man/man1/*").OK().PrintsOnly("")
	w.Sh(`mandoc -Tascii man/man1/sharness-ai-contain.1 man/man1/sharness-ai-policy-hash.1 man/man1/sharness-ai-mcp.1 | sed 's/.\x08//g'`).OK().
		Prints("--sites", "sharness-ai policy hash FILE", "--max-result", version)
	w.Exec("bash", "-ec", ". bash-completion/completions/sharness-ai; complete -p sharness-ai").OK().Prints("-F __start_sharness-ai")
	w.Sh("head -qn1 zsh/site-functions/_sharness-ai fish/vendor_completions.d/sharness-ai.fish").OK().Prints("#compdef sharness-ai", "fish completion")
}

func (p published) goInstall(t *testing.T) {
	for name, git := range map[string]bool{"proxy": false, "git": true} {
		for _, cgo := range []string{"0", "1"} {
			t.Run(name+", cgo "+cgo, func(t *testing.T) {
				env, bin := p.route(t, git)
				must[string](t)(sh(t.TempDir(), "go install "+modulePrefix+"cmd/sharness-ai@"+version, append(env, "CGO_ENABLED="+cgo)...))
				works(t, bin)
				program := read(t, bin, frontDoor)
				if linked := must[*elf.File](t)(elf.NewFile(bytes.NewReader(program))).Section(".interp") != nil; linked != (cgo == "1") {
					t.Errorf("linked to a C library: %v", linked)
				}
				if cgo == "0" && !bytes.Equal(program, read(t, p.native("bin"), frontDoor)) {
					t.Error("it is not the archive's program")
				}
			})
		}
	}
}

func (p published) oneDoor(t *testing.T) {
	env, bin := p.route(t, false)
	must[string](t)(sh(t.TempDir(), "go install "+modulePrefix+"packages/fs/disk/cmd/sharness-ai-fs-disk@"+version, env...))
	node := filepath.Join(bin, "sharness-ai-fs-disk")
	var linked, fetched []string
	for _, dep := range must[*buildinfo.BuildInfo](t)(buildinfo.ReadFile(node)).Deps {
		linked = append(linked, dep.Path)
	}
	for name := range strings.FieldsSeq(must[string](t)(sh(filepath.Join(bin, "../pkg/mod/cache/download"), "find * -name '*.zip'"))) {
		fetched = append(fetched, path.Dir(path.Dir(name)))
	}
	foreign := regexp.MustCompile(`sharness-go/(cmd|packages/(net|db|llm|bash|kms|launcher|chain|level|sandbox|fs/s3))|aws|sqlite|pgx|modelcontextprotocol|cobra|mvdan|x/net$`)
	if all := slices.Concat(linked, fetched); !slices.Contains(fetched, modulePrefix+"packages/door") || slices.ContainsFunc(all, foreign.MatchString) {
		t.Errorf("it links %v, and fetched %v", linked, fetched)
	}

	// Beside it goes the front door, and no other program.
	must[string](t)(sh(bin, "cp "+p.native("bin/"+frontDoor)+" ."))
	w := user(t, bin)
	w.Exec(frontDoor, "conformance", node).OK().Prints("sharness.fs.disk (live)", " 0 refused, 0 inconclusive")

	w.Write("~/books/ledger", "opening\n")
	nouns := w.Write("~/nouns.json", strings.NewReplacer("$SYSTEM", `"/usr","/bin","/lib","/lib64"`, "$HOME", w.Home).Replace(`{"pbp":1,"level":3,"id":"clerk",
		"files":{"read":[$SYSTEM,"$HOME"],"exec":[$SYSTEM],"write":["$HOME/books/ledger"],"guard":[{"path":"$HOME/books/ledger","append_only":true}]}}`))
	var chain struct {
		Levels []struct {
			Document jsontext.Value `json:"document"`
		} `json:"levels"`
	}
	succeeds(t, json.Unmarshal([]byte(w.Exec(frontDoor, "explain", "--format", "json", nouns).OK().Stdout), &chain))
	manifest := func(exec string) string {
		return w.Write("~/manifest.json", strings.ReplaceAll(string(chain.Levels[1].Document), `"sharness-ai-fs-disk"`, `"`+exec+`"`))
	}
	const script = `sharness-ai fs call POST "/v0/files$HOME/books/ledger/append" entry; echo appended; read -r _; sharness-ai fs call PUT "/v0/files$HOME/books/ledger" other`
	session := w.Start(frontDoor, "run", "--policy", manifest(node), "--", "sh", "-ec", script)
	session.Await("appended")
	running := false
	for pid := range session.Descendants() {
		running = running || bytes.Contains(must[[]byte](t)(os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))), []byte(node))
	}
	if !running {
		t.Errorf("the installed program is not among %v", session.Descendants())
	}
	session.Send("")
	session.Wait().Exits(1).Says("403", "append")
	w.Holds("~/books/ledger", "opening\nentry")

	command := quoted(t, w.Exec(frontDoor, "run", "--policy", manifest("sharness-ai-fs-s3"), "--", "true").Exits(69).Stderr)
	w.Exec(frontDoor, "fs", "hello", "--target", "s3").Exits(69).Says(command)
	w.Exec(frontDoor, "fs", "hello", "--target", "tape").Exits(69).Omits("go install")
	must[string](t)(sh(t.TempDir(), command, env...))
	w.Exec(frontDoor, "fs", "hello", "--target", "s3").OK().Prints("sharness.fs.s3")
}

func (p published) fromCheckout(t *testing.T) {
	says := must[string](t)(sh(p.dir, "go run -buildvcs=true ./cmd/sharness-ai --version"))
	if want := frontDoor + " version " + must[*sources](t)(stamp(must[commit](t)(p.head()), "")).version; says != want {
		t.Errorf("got %q, want %q", says, want)
	}
}

// again works in a clone at the release's tag, in another place and with other settings.
func (p published) again(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a clone")
	must[[]byte](t)(p.git(nil, "clone", "-q", "--branch", version, p.dir, dir))
	must[string](t)(sh(dir, "umask 077; make dist ARCHS="+runtime.GOARCH, "TZ=Asia/Tokyo", "GOARM64=v9.0", "TMPDIR="+t.TempDir()))
	sums := read(t, dir, "dist/SHA256SUMS")
	if first := read(t, p.dir, "dist/SHA256SUMS"); bytes.Count(sums, []byte("\n")) != 2 || slices.ContainsFunc(slices.Collect(bytes.Lines(sums)), func(line []byte) bool { return !bytes.Contains(first, line) }) {
		t.Errorf("first\n%sand then\n%s", first, sums)
	}
	// A module builds in the workspace, and alone by the sums that it was given.
	const kms = "go -C packages/kms run ./cmd/sharness-ai-kms --version"
	env, _ := p.route(t, false)
	for _, env := range [][]string{nil, append(env, "GOWORK=off")} {
		if says := must[string](t)(sh(dir, kms, env...)); says != "sharness-ai-kms version "+version {
			t.Errorf("with %v it says %q", env, says)
		}
	}
}
