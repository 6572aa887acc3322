package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// block is a fenced block of a page.
type block struct{ language, text string }

// step is a command, and the lines that the page shows it printing.
type step struct {
	command string
	output  []string
}

type manualPage struct {
	name   string
	blocks []block
}

func manualPages(t *testing.T) (pages []manualPage) {
	fenced := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	paths, _ := filepath.Glob(rig.Checkout("docs/*.md")) // the pattern is well formed
	for _, path := range append(paths, rig.Checkout("README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		page := manualPage{name: strings.TrimSuffix(filepath.Base(path), ".md")}
		for _, m := range fenced.FindAllStringSubmatch(string(text), -1) {
			page.blocks = append(page.blocks, block{m[1], m[2]})
		}
		if page.name != "reference" {
			pages = append(pages, page)
		}
	}
	return pages
}

// steps reads a transcript, whose commands start with "$ ", or else one command a line.
func (b block) steps() (steps []step) {
	transcript := strings.HasPrefix(b.text, "$ ")
	for line := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(b.text, "\\\n", "")), "\n") {
		if command, prompted := strings.CutPrefix(line, "$ "); prompted || !transcript {
			steps = append(steps, step{command: command})
		} else {
			last := &steps[len(steps)-1]
			last.output = append(last.output, line)
		}
	}
	return steps
}

// TestManual follows each page from top to bottom, after its script in testdata/manual if it
// has one. It runs the blocks marked sh or console, and compiles each whole policy.
func TestManual(t *testing.T) {
	rig.NeedOffline(t)
	rig.SkipIfBare(t, "the manual shows the full mode")
	named := regexp.MustCompile(`^# (\S+\.yaml)\n`)
	for _, page := range manualPages(t) {
		t.Run(page.name, func(t *testing.T) {
			w := world(t).WithPath("~/agents").With("GITHUB_TOKEN=a-token-for-the-manual", "ANTHROPIC_API_KEY="+modelKey)
			for _, agent := range []string{"claude", "my-agent"} {
				w.Program("~/agents/"+agent, "#!/bin/sh\necho done >agent.txt || echo unwritable\n")
			}
			if setup := rig.Checkout("tools/e2e/testdata/manual/" + page.name + ".sh"); w.Exists(setup) {
				w.Sh(w.Read(setup)).OK()
			}
			for _, b := range page.blocks {
				if m := named.FindStringSubmatch(b.text); m != nil {
					w.Write(m[1], b.text)
				}
				if b.language == "yaml" && strings.Contains(b.text, "pbp: 1\nlevel:") && !strings.Contains(b.text, "...") {
					w.Sharness("explain", w.Write("~/shown.yaml", b.text)).OK()
				} else if b.language == "sh" || b.language == "console" {
					for _, s := range b.steps() {
						s.follow(t, w)
					}
				}
			}
		})
	}
}

// follow runs a step. One that shows no output must succeed. In output, "..." stands for any text.
func (s step) follow(t *testing.T, w *rig.World) {
	here := strings.NewReplacer("/tmp/", w.Root+"/", "/home/you/sharness", w.Workspace, "/home/you", w.Home, "go run ./cmd/sharness-ai", "sharness-ai")
	command := here.Replace(s.command)
	var printed string
	if server, ok := strings.CutSuffix(command, " &"); ok {
		printed = w.Start("sh", "-c", server).Await(`"url"`)
	} else if r := w.Sh("exec 2>&1; " + command); len(s.output) == 0 {
		r.OK()
	} else {
		printed = r.Stdout
	}
	for _, line := range s.output {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(here.Replace(line)), `\.\.\.`, ".*")
		if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(printed) {
			t.Errorf("%s\nprinted:\n%s\nand not:\n%s", s.command, printed, line)
		}
	}
}
