package gitconfig

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

var samples = []string{
	"[user]\n\tname = Two  Words  # a comment\n\temail=a@example.com;another\n",
	"\ufeff[User]\r\nNAME = \" kept \" \\\r\n  on\r\n",
	"[includeIf \"gitdir:~/Wo\\\"rk/\"] path = ../x\n[a.B]\nflag\nempty =\n",
	"[alias]\n\tl = \"!f() { echo \\\"#\\t\\\\\\n\\\"; }; f\"\n",
	"[a]\nb = \"unclosed\n",
	"[a]\nb = \\q\n",
	"[a \"x]\nb = c\n",
	"[a]\n= c\n",
	"[]\n",
}

func needGit(t testing.TB) {
	if _, err := exec.LookPath("git"); err != nil {
		testskip.Missing(t, "git")
	}
}

func askGit(dir, text string) (string, error) {
	git := exec.Command("git", "config", "--file", "-", "--list", "--null")
	git.Dir, git.Stdin = dir, strings.NewReader(text)
	output, err := git.Output()
	var listed strings.Builder
	for setting := range strings.SplitSeq(string(output), "\x00") {
		if setting == "" {
			continue
		} else if !strings.Contains(setting, "\n") { // git prints no value for a bare name
			setting += "\ntrue"
		}
		listed.WriteString(setting + "\x00")
	}
	return listed.String(), err
}

// list writes settings as askGit does.
func list(settings []Setting) string {
	var listed strings.Builder
	for _, s := range settings {
		if s.Subsection != "" {
			s.Key = strings.Replace(s.Key, ".", "."+s.Subsection+".", 1)
		}
		listed.WriteString(strings.TrimPrefix(s.Key, ".") + "\n" + s.Value + "\x00")
	}
	return listed.String()
}

func TestParseAgreesWithGit(t *testing.T) {
	needGit(t)
	for _, sample := range samples {
		want, gitErr := askGit(t.TempDir(), sample)
		settings, err := Parse(sample)
		if (err == nil) != (gitErr == nil) || err == nil && list(settings) != want {
			t.Errorf("%q:\ngot %q, %v\ngit %q, %v", sample, list(settings), err, want, gitErr)
		}
	}
}

// FuzzParse holds that a text which both Parse and git take means the same to them.
func FuzzParse(f *testing.F) {
	needGit(f)
	for _, sample := range slices.Concat(samples, oddities) {
		f.Add(sample)
	}
	// Versions of git differ on whether white space within a value is kept as it is.
	dir, spaces := f.TempDir(), strings.NewReplacer("\t", " ", "\r", " ")
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := Parse(text)
		if err != nil {
			return
		}
		if want, err := askGit(dir, text); err == nil && spaces.Replace(list(settings)) != spaces.Replace(want) {
			t.Errorf("got %q\ngit %q", list(settings), want)
		}
	})
}

var oddities = []string{
	"[remote \"x\"]\nurl = a\x00b\n",
	"[core \"pager\x00\"]\nbare = x\n",
	"[a.b \"c\"]\nd = e\n",
	"[a \"\"]\nb = c\n",
	"[a.]\nb = c\n",
	"[a]\nb = \rc\r \n",
	"[a]\nb = \"\" c \\\n\n",
}
