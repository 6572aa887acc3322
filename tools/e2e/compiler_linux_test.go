package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// serveLevel starts a level's own program, and returns the flags that use it.
func serveLevel(t *testing.T, w *rig.World, level string, args ...string) (*rig.Process, []string) {
	t.Helper()
	session := filepath.Join(w.Root, "session"+level)
	p := w.Start(levelProgram(t, w, level), slices.Concat([]string{"serve", "--session", session}, args)...)
	url := decode[struct {
		URL string `json:"url"`
	}](t, p.Await("}\n")).URL
	return p, []string{"--compiler", level + "=" + url, "--compiler-trust", level + "=" + session}
}

func levelProgram(t *testing.T, w *rig.World, level string) string {
	t.Helper()
	name := "sharness-ai-level-l" + level
	if program := filepath.Join(w.Root, name); w.Exists(program) {
		return program
	}
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", w.Root, ".")
	build.Dir, build.Env = rig.Checkout("packages/level/l"+level+"/cmd/"+name), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(w.Root, name)
}

func TestAnOrganisationsCompiler(t *testing.T) {
	w := world(t)
	notes := w.Mkdir("~/notes")
	w.Write("log", "")
	builtIn := catalogueOf(w, "bash", "db", "fs", "kms", "llm", "net")
	catalogue := writePolicy(w, "catalogue.json", strings.Replace(builtIn, `"sharness.fs.disk"`, `"sharness.fs.other"`, 1))
	ceiling := writeLayer(w, "files: {write: [~/work]}")

	program := levelProgram(t, w, "3")
	w.Exec(program, "help").OK().Prints("--catalogue FILE", "--ceiling FILE")
	w.Exec(program, "serve", "--ceiling", catalogue).Exits(1).PrintsOnly("").Says("--ceiling", "catalogue.json")
	w.Exec(program, "serve", "--catalogue", ceiling).Exits(1).PrintsOnly("").Says("--catalogue", "org.yaml")
	server, flags := serveLevel(t, w, "3", "--catalogue", catalogue, "--ceiling", ceiling)

	// The ceiling holds, and "." is known to lie within it.
	const head = "pbp: 1\nlevel: 5\ncontain: {agent: a, workspace: .}\n"
	source, script := writePolicy(w, "p.yaml", head+"with: [{level: 3, files: {write: [~/notes]}}]"), touchAll(notes)
	wrote(w, "f ../notes/f", w.Run(source, script))
	wrote(w, "f", w.Run(source, script, flags...)).Says("level 3 was compiled by https://", "layer org (org.yaml) took away write ~/notes")
	wrote(w, "f", w.Contain(script, append([]string{"--write", notes}, flags...)...))

	// A target that is not offered can be named neither by a noun nor by a fragment.
	guarded := writePolicy(w, "guarded.yaml", head+"with: [{level: 3, files: {guard: [{path: ./log}]}}]")
	w.Sharness("explain", guarded).OK()
	refused(t, w.Run(guarded, "echo started", flags...), "the catalogue does not offer sharness.fs.disk")
	zero := "sha256:" + strings.Repeat("0", 64)
	foreign := writePolicy(w, "foreign.yaml", head+"with: [{level: 2, doors: [{name: sharness.mine, exec: /bin/true, mode: live, rows: [], accepts: '"+zero+"', emits: '"+zero+"'}]}]")
	w.Sharness("explain", foreign).OK()
	refused(t, w.Run(foreign, "echo started", flags...), "the catalogue does not offer sharness.mine")
	manifest := writePolicy(w, "manifest.json", string(explain(t, w, source).Levels[3].Document))
	refused(t, w.Run(manifest, "echo started", flags...), "cannot be asked about a policy of level 2")

	// Another session's certificates are of no use.
	other := filepath.Join(w.Root, "other")
	w.Start(program, "serve", "--session", other).Await("}\n")
	refused(t, w.Run(source, "echo started", flags[0], flags[1], "--compiler-trust", other), "did not answer", "certificate")

	// The chain pins the answer, and runs without the compiler. Nothing else does.
	saved := w.Sharness(append([]string{"explain", "--format", "json", source}, flags...)...).OK().Prints(`"authority"`, `"answer"`, `"catalogue"`).Stdout
	server.Signal(syscall.SIGTERM)
	server.Wait().OK()
	wrote(w, "f", w.Run(writePolicy(w, "saved.json", saved), script)).Says("level 3 was compiled by")
	refused(t, w.Run(source, "echo started", flags...), "the level-3 compiler", "did not answer")
}

func TestEveryLevelIsAService(t *testing.T) {
	w := world(t)
	var all []string
	for _, level := range []string{"5", "4", "3", "2"} {
		_, flags := serveLevel(t, w, level)
		all = append(all, flags...)
	}
	w.Contain("echo started", all...).OK().PrintsOnly("started").
		Says("level 5 was compiled by", "level 4 was compiled by", "level 3 was compiled by", "level 2 was compiled by")
}

// catalogueOf joins the doors' targets, as the manual says to.
func catalogueOf(w *rig.World, doors ...string) string {
	var targets []string
	for _, door := range doors {
		targets = append(targets, strings.Trim(w.Read(rig.Checkout("packages/"+door+"/rules/targets.json")), "[]\n"))
	}
	return `{"pbp":1,"targets":[` + strings.Join(targets, ",") + "]}"
}
