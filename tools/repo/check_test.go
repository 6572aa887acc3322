package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRequiredFiles(t *testing.T) {
	for _, node := range []string{"level/l5", "level/l0", "fs", "fs/disk"} {
		t.Run(node, func(t *testing.T) { requiresEachFile(t, node) })
	}
}

func requiresEachFile(t *testing.T, node string) {
	for _, tt := range []struct{ remove, want string }{
		{"README.md", "README.md: is missing"},
		{"REALITY.md", "REALITY.md: is missing"},
		{"ACCEPTS.json", "ACCEPTS.json: is missing"},
		{"EMITS.json", "EMITS.json: is missing"},
		{"vectors/a.json", "vectors/*: is missing"},
		{"cmd", "/main.go: is missing"},
		{"p_test.go", "has no tests"},
	} {
		t.Run(tt.remove, func(t *testing.T) {
			c := newCheckout(t, tree{}.with("packages/"+node).with("packages/fs/disk/twin"))
			if err := os.RemoveAll(filepath.Join(c.root, "packages", node, tt.remove)); err != nil {
				t.Fatal(err)
			}
			r, err := load(c.root)
			if err != nil {
				t.Fatal(err)
			}
			if got := r.checkFiles(r.owner("packages/" + node)); len(got) != 1 || !strings.Contains(got[0], tt.want) {
				t.Errorf("got %q, want only %q", got, tt.want)
			}
		})
	}
}

func TestReality(t *testing.T) {
	const names = "`p.go`, `internal/q/q.go`, `packages/policy`\n"
	for _, tt := range []struct{ name, text, want string }{
		{"complete", names + "Status: **runnable**.", ""},
		{"files by folder", "p.go, packages/policy. In internal/q/: q.go. Status: planned", ""},
		{"status column", names + "| File | Status |\n|---|---|\n| a \\| b | measured on 2026-01-02 |\n\n| x | y |\n| z | done |\n", ""},
		{"file left out", "top.go internal/q/q.go packages/policy Status: runnable", "does not name the file p.go"},
		{"dependency left out", "p.go internal/q/q.go Status: runnable", "does not name the dependency packages/policy"},
		{"no status", names, "has neither"},
		{"unknown status", names + "Status: done", `the status "done"`},
		{"unknown status in a table", names + "| File | Status |\n|---|---|\n| p.go | works |\n", `the status "works"`},
		{"measured without a date", names + "Status: measured", "machine and date"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := newCheckout(t, tree{}.with("packages/policy").with("packages/door", "@/packages/policy"))
			c.write(tree{"packages/door/internal/q/q.go": "package q\n", "packages/door/REALITY.md": tt.text})
			c.passes("sync")
			if tt.want == "" {
				c.passes("check")
			} else {
				c.fails(tt.want, "check")
			}
		})
	}
}
