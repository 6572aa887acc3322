package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const sentence = `{"pbp":1,"level":5,"contain":{"agent":"claude","workspace":"~/work","sites":["site.test"]},"with":[{"level":3,"files":{"read":["~/notes"]}}]}`

func hashes(t *testing.T, w *rig.World, document string) (list []string) {
	t.Helper()
	for _, level := range explain(t, w, writePolicy(w, "hashed.json", document)).Levels {
		list = append(list, level.Hash)
	}
	return list
}

func TestHashesAreTheSameEverywhere(t *testing.T) {
	first := world(t)
	want := hashes(t, first, sentence)
	if len(slices.Compact(slices.Clone(want))) != 5 {
		t.Fatalf("want five different hashes, got %q", want)
	}
	second := rig.New(t)
	second.Write("~/notes/today", "")
	second.Write("~/.gitconfig", "[user]\nname = Other\n")
	second.Mkdir("~/.nvm")
	for name, w := range map[string]*rig.World{
		"home":        second,
		"directory":   second.In("/"),
		"environment": second.With("TZ=Asia/Tokyo", "LANG=tr_TR.UTF-8", "ANTHROPIC_BASE_URL=https://other.test", "XDG_STATE_HOME="+second.Root),
		"no home":     second.With("HOME=/nonexistent"),
	} {
		if got := hashes(t, w, sentence); !slices.Equal(got, want) {
			t.Errorf("with another %s the hashes are %q, want %q", name, got, want)
		}
	}
	yaml := "with: [{files: {read: [~/notes]}, level: 3}]\ncontain:\n  sites: [site.test]\n  workspace: ~/work\n  agent: claude\nlevel: 5\npbp: 1\n"
	first.Sharness("policy", "hash", writePolicy(first, "p.yaml", yaml)).OK().PrintsOnly(want[0])
}

func TestHashesChangeFromTheChangedLevelDown(t *testing.T) {
	w := world(t)
	levels := explain(t, w, writePolicy(w, "p.json", sentence)).Levels
	all := hashes(t, w, sentence)
	for i, level := range levels {
		if got := hashes(t, w, string(level.Document)); !slices.Equal(got, all[i:]) {
			t.Errorf("level %d alone has the hashes %q, want %q", level.Level, got, all[i:])
		}
		for _, grant := range []string{"site.test", "~/notes"} {
			for j, hash := range hashes(t, w, strings.ReplaceAll(string(level.Document), grant, grant+"2")) {
				if hash == all[i+j] {
					t.Errorf("changing %s at level %d leaves level %d's hash as it was", grant, level.Level, level.Level-j)
				}
			}
		}
	}
}

func TestEveryLevelRuns(t *testing.T) {
	w := world(t)
	w.Write("~/notes", "granted")
	w.Write("~/secret", canary)
	for _, level := range explain(t, w, writePolicy(w, "p.json", sentence)).Levels {
		file := writePolicy(w, "level.json", string(level.Document))
		w.Run(file, `echo "$SHARNESS_AI_POLICY_HASH"; cat ~/notes ~/secret`).Fails().PrintsOnly(level.Hash + "\ngranted")
	}
}

func TestSavedChain(t *testing.T) {
	w := world(t)
	w.Write("~/notes", "granted")
	w.Write("~/secret", canary)
	source := writePolicy(w, "p.json", sentence)
	saved := w.Sharness("explain", "--format", "json", source).OK().Stdout
	w.Run(writePolicy(w, "saved.json", saved), "cat ~/notes").OK().PrintsOnly("granted")

	// The lowest level is widened, first under its old hash and then under its true one.
	bottom := explain(t, w, source).Levels[4]
	wider := strings.ReplaceAll(string(bottom.Document), "~/notes", "~/secret")
	w.Run(writePolicy(w, "wider.json", wider), "cat ~/secret").OK().PrintsOnly(canary)
	altered := strings.Replace(saved, string(bottom.Document), wider, 1)
	refused(t, w.Run(writePolicy(w, "saved.json", altered), "cat ~/secret"), "saved.json")
	altered = strings.Replace(altered, bottom.Hash, hashes(t, w, wider)[0], 1)
	refused(t, w.Run(writePolicy(w, "saved.json", altered), "cat ~/secret"), "level 1", "altered")
}
