package golden

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

var (
	update = flag.Bool("update", false, "rewrite testdata/want")
	full   = flag.String("full", "", "also write the transcripts to this `folder`, with no digests")
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestTranscripts(t *testing.T) {
	if *update {
		write(t, "testdata/want/HOST", host(t))
	}
	scripts, _ := filepath.Glob("testdata/scripts/*.sh") // the pattern is well formed
	for _, script := range scripts {
		name := strings.TrimSuffix(filepath.Base(script), ".sh")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := transcript(t, newWorld(t), read(t, "testdata/fixtures.sh")+read(t, script))
			if *full != "" {
				write(t, filepath.Join(*full, name+".txt"), got)
			}
			if sameHost(t) || !strings.HasPrefix(name, "host-") {
				compare(t, "testdata/want/"+name+".txt", digest(got))
			}
		})
	}
}

func sameHost(t *testing.T) bool { return read(t, "testdata/want/HOST") == host(t) }

// host describes what the host-* transcripts depend on, without asking the program.
func host(t *testing.T) string {
	system, _, _ := strings.Cut(read(t, "/etc/os-release"), "\n")
	kernel := regexp.MustCompile(`^\d+\.\d+`).FindString(read(t, "/proc/sys/kernel/osrelease"))
	return fmt.Sprintf("%s\nLinux %s on %s\nroot: %t\nbare: %t\n", system, kernel, runtime.GOARCH, os.Getuid() == 0, rig.Bare())
}

// newWorld returns a world whose root is of one length in every run, so that columns are too.
func newWorld(t *testing.T) *rig.World {
	rig.Need(t, "sqlite3")
	w := rig.New(t)
	w.Root += "/" + strings.Repeat("x", 50-len(w.Root))
	w.Home = w.Root + "/home"
	w.Workspace = w.Mkdir(w.Home + "/work")
	w.Dir = w.Workspace
	for _, list := range []string{"policies.txt", "layers.txt", "flags.txt", "bad.txt"} {
		w.Write("~/"+list, read(t, "testdata/"+list))
	}
	return w.With("HOME="+w.Home, "ROOT="+w.Root, "PATH="+filepath.Dir(rig.Binary())+":/usr/bin:/bin")
}

// varying matches a session's name, the hash of a sentence, which has the workspace's path in it,
// and the package of a Go type that the JSON library names.
var varying = regexp.MustCompile(`\b\d{8}-\d{6}-[0-9a-z]+\b|(, policy sha256:)[0-9a-f]+|(into Go \[\])\w+`)

// transcript runs a script, and replaces what differs from run to run.
func transcript(t *testing.T, w *rig.World, script string) string {
	out, err := w.Command("sh", "-ec", read(t, "testdata/prelude.sh")+script).CombinedOutput()
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, out[max(0, len(out)-2000):])
	}
	// The JSON library picks one of two wordings in each process.
	text := strings.NewReplacer(w.Root, "/w", filepath.Dir(rig.Binary()), "/w/bin", "unable to unmarshal", "cannot unmarshal").Replace(string(out))
	return varying.ReplaceAllString(text, "${1}${2}...")
}

var (
	folded = regexp.MustCompile(`(?s)<<<\n.*?>>>\n`)
	// chainDigest matches the one digest that covers level 0, which is the host's.
	chainDigest = regexp.MustCompile(`digest \w+( \d:)`)
	levelHash   = regexp.MustCompile(`"level": (\d),\n *"hash": "sha256:(.{16})`)
)

// digest replaces each folded output with its SHA-256 and, for a chain, the start of each level's hash.
func digest(transcript string) string {
	return folded.ReplaceAllStringFunc(transcript, func(output string) string {
		line := fmt.Sprintf("digest %.8x", sha256.Sum256([]byte(output)))
		for _, level := range levelHash.FindAllStringSubmatch(output, -1) {
			line += fmt.Sprintf(" %s:%s", level[1], level[2])
		}
		return line + "\n"
	})
}

func compare(t *testing.T, file, got string) {
	if *update {
		write(t, file, got)
	}
	want := read(t, file)
	if got == want || !sameHost(t) && chainDigest.ReplaceAllString(got, "$1") == chainDigest.ReplaceAllString(want, "$1") {
		return
	}
	diff := exec.Command("diff", "-u", file, "-")
	diff.Stdin = strings.NewReader(got)
	out, _ := diff.CombinedOutput() // its status is 1
	t.Errorf("the program's output has changed; doc.go says how to see behind a digest\n%.6000s", out)
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
