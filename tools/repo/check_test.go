package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRequiredFiles(t *testing.T) {
	for _, tt := range []struct{ remove, want string }{
		{"README.md", "README.md: is missing"},
		{"REALITY.md", "REALITY.md: is missing"},
		{"ACCEPTS.json", "ACCEPTS.json: is missing"},
		{"EMITS.json", "EMITS.json: is missing"},
		{"vectors/a.json", "vectors/*: is missing"},
		{"cmd", "cmd/sharness-ai-level-l5/*.go: is missing"},
		{"p_test.go", "has no tests"},
	} {
		t.Run(tt.remove, func(t *testing.T) {
			c := newCheckout(t, tree{}.with("packages/level/l5"))
			c.passes("sync")
			c.passes("check")
			if err := os.RemoveAll(filepath.Join(c.root, "packages/level/l5", tt.remove)); err != nil {
				t.Fatal(err)
			}
			c.fails(tt.want, "check")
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

func TestForbiddenImports(t *testing.T) {
	base := tree{}
	for _, name := range strings.Fields("policy door sandbox launcher level/l0 level/l3 fs fs/disk net") {
		base.with("packages/" + name)
	}
	base.with("cmd/sharness-ai")
	for _, tt := range []struct{ file, imported, want string }{
		{"packages/policy/x.go", "@/packages/door", "policy imports no sibling"},
		{"packages/policy/x.go", "@/packages/policy/internal/y", ""},
		{"packages/sandbox/x.go", "@/packages/door", "knows no door"},
		{"packages/sandbox/x.go", "@/packages/net", "knows no door"},
		{"packages/sandbox/x.go", "@/packages/policy", ""},
		{"packages/launcher/x.go", "@/packages/fs/disk", "the launcher imports no door"},
		{"packages/launcher/x_test.go", "@/packages/fs/disk", ""},
		{"packages/launcher/x.go", "@/packages/door", ""},
		{"cmd/sharness-ai/internal/verb/bundle.go", "@/packages/fs", "only bundle.go"},
		{"cmd/sharness-ai/bundle.go", "@/packages/fs", ""},
		{"packages/door/x.go", "@/packages/fs", "the kit and the levels"},
		{"packages/level/l3/x.go", "@/packages/fs", "the kit and the levels"},
		{"packages/level/l3/x.go", "os/exec", "pure"},
		{"packages/level/l3/x.go", "time", "pure"},
		{"packages/level/l3/x.go", "math/rand/v2", "pure"},
		{"packages/level/l3/x.go", "net", "pure"},
		{"packages/level/l3/x.go", "net/netip", ""},
		{"packages/level/l0/x.go", "os", ""},
		{"packages/fs/disk/x.go", "@/packages/net", "no other door"},
		{"packages/fs/disk/x.go", "@/packages/fs", ""},
	} {
		t.Run(tt.file+" "+tt.imported, func(t *testing.T) {
			c := newCheckout(t, base)
			c.write(tree{tt.file: "package p\nimport _ \"" + tt.imported + "\"\n"})
			r, err := load(c.root)
			if err != nil {
				t.Fatal(err)
			}
			got := strings.Join(r.checkImports(r.owner(tt.file)), "\n")
			if (got == "") != (tt.want == "") || !strings.Contains(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}
