package discover

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		testskip.Missing(t, "git")
	}
	top := t.TempDir()
	var all []string
	for _, dir := range []string{"", "a/", "a/b/", "b/", "b/a/"} {
		must(t, os.MkdirAll(filepath.Join(top, dir), 0o755))
		for _, name := range []string{".env", "x.key", "{x,y}", "x ", "#x"} {
			must(t, os.WriteFile(filepath.Join(top, dir+name), nil, 0o644))
			all = append(all, dir+name)
		}
	}
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-C", top}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git("init", "-q")
	lines := []string{".env", "/.env", "*.key", "a", "a/", "/b/", "a/b", "**/b/*.key", "a/**", "a/**/.env", "b/*", "*", "*/", "{x,y}", `x\ `, "x.key  ", "#x", `\#x`, "[!a].key", ".e?v\r"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var rules ignoreRules
		var texts []string
		for _, dir := range []string{top, top + "/a"} {
			var text string
			for range random.IntN(5) {
				text += []string{"", "", "!"}[random.IntN(3)] + lines[random.IntN(len(lines))] + "\n"
			}
			must(t, os.WriteFile(dir+"/.gitignore", []byte(text), 0o644))
			rules, texts = rules.with(dir, text), append(texts, text)
		}
		ignored := strings.Split(git("ls-files", "-z", "--others", "--ignored", "--exclude-standard"), "\x00")
		for _, file := range all {
			if got := rules.ignore(top, top+"/"+file, false); got != slices.Contains(ignored, file) {
				t.Fatalf("under %q, %q is ignored: %v, and git says otherwise", texts, file, got)
			}
		}
	}
}
