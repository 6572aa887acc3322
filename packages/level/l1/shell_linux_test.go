package l1

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func TestAShellReadsEachWordBack(t *testing.T) {
	pieces := []string{"a", "'", `"`, `\`, "$(echo x)", "`", "$HOME", "\n", "\r", "\x1b", "\xff", "\u2028", "é", "*", " ", "#", "~", "%s", ";", "-"}
	random := rand.New(rand.NewPCG(1, 1))
	words := make([]string, 300)
	for i := range words {
		for range random.IntN(6) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
	}
	var sh script
	sh.add("printf", `%s\0`)
	sh.add(words...)
	out, err := exec.Command("/bin/sh", "-c", sh.String()).Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got, slices.Concat(words, []string{""})) {
		t.Errorf("%v: got %q, want %q", err, got, words)
	}
	if strings.ContainsAny(sh.String(), "\r\x1b\u2028") {
		t.Error("the script has control characters")
	}
}

func TestNoScriptPassesASecretOn(t *testing.T) {
	g := policy.Grants{Env: []string{"APP_*"}, Network: &policy.Network{Sites: []string{"a.test"}}}
	env := []string{"APP_TOKEN=hunter2", "APP_URL=https://hunter2@a.test", "APP_MODE=fast", "APP_$(x)=1"}
	for _, form := range []string{"bubblewrap", "docker"} {
		for _, secrets := range [][]string{nil, {"APP_TOKEN@a.test"}} {
			g.Secrets = secrets
			result := translate(t, form, "a", g, env...)
			_, code, _ := strings.Cut(result.Text, "\nexec ")
			for name, want := range map[string]bool{"APP_MODE": true, "APP_TOKEN": secrets == nil, "APP_URL": secrets == nil, "hunter2": false, "$(x)": false} {
				if strings.Contains(code, name) != want {
					t.Errorf("%s with secrets %q: want %s: %v, in\n%s", form, secrets, name, want, code)
				}
			}
			wantFates(t, result, map[string]vocabulary.Fate{"tls a.test:443": vocabulary.Narrower})
		}
	}
}

func TestDockerKeepsAReadOnlyPathInAWritableSystemFolder(t *testing.T) {
	if _, err := os.Stat("/usr/lib/os-release"); err != nil {
		testskip.Missing(t, "/usr/lib/os-release")
	}
	result := translate(t, "docker", "a", policy.Grants{Files: policy.Files{
		Read: []string{"/usr"}, Write: []string{"/usr/lib"}, ReadOnly: []string{"/usr/lib/os-release"}, ExecReadable: true,
	}})
	wantFates(t, result, map[string]vocabulary.Fate{"read /usr": vocabulary.Narrower, "write /usr/lib": vocabulary.Held, "read_only /usr/lib/os-release": vocabulary.Held})
	if !strings.Contains(result.Text, "dst=/usr/lib/os-release,readonly") {
		t.Errorf("it is writable in\n%s", result.Text)
	}
}
