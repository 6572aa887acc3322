package autorun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// texts is a tree's content by path. "-> x" is a link, and a name that ends in * is executable.
type texts map[string]string

const top = "/nonexistent/work"

func (all texts) Open(path string, _ tree.Node) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		_, err = w.WriteString(all[path])
		w.Close()
	}
	return r, err
}

func (all texts) Target(path string, _ tree.Node) (string, error) { return all[path][len("-> "):], nil }

func treeOf(layers ...texts) Tree {
	s, content := tree.Snapshot{Roots: []tree.Node{{Name: top}}}, texts{}
	for i, layer := range layers {
		for name, text := range layer {
			n := tree.Node{Stat: tree.Stat{Mode: 0o100644, Inode: uint64(i)}}
			if strings.HasPrefix(text, "-> ") {
				n.Mode = 0o120777
			} else if strings.HasSuffix(name, "*") {
				n.Mode = 0o100755
			}
			path := filepath.Join(top, strings.TrimSuffix(name, "*"))
			s, content[path] = s.With(path, n), text
		}
	}
	return Tree{s, content}
}

var repository = texts{".git/HEAD": "ref: refs/heads/main\n", ".git/config": "[alias]\n\thi = !echo\n", ".git/objects/x": "", ".git/refs/x": ""}

func findIn(before, written texts) []Finding {
	was, is := treeOf(repository, before), treeOf(repository, before, written)
	return Find(was, is, tree.Diff(was.Snapshot, is.Snapshot), Host{Home: "/nonexistent", Path: []string{"bin", "/usr/bin", "/bin"}, Writable: []string{"/nonexistent/shared"}})
}

func TestSettings(t *testing.T) {
	for setting, wantHeld := range map[string]bool{
		"[user]\nname = A": false, "[color \"diff\"]\nold = red": false, "[core]\nfsmonitor = false": false, "[extensions]\nrefStorage = reftable": false,
		"[remote \"a\"]\nurl = git@host:a": false, "[remote \"a\"]\nurl = ../other": false, "[remote \"a\"]\nurl = ./inside": false,
		"[core]\nfsmonitor = true": true, "[some]\nfutureKey = x": true, "[CORE]\nPAGER = x": true, "[core \"x\"]\nbare = true": true,
		"[extensions]\nrefStorage = files:///x": true, "[core]\nworktree = /": true, "[submodule \"a\"]\nupdate = !x": true,
		"[remote \"a\"]\nurl = ext::x": true, "[remote \"a\"]\nurl = x://y": true, "[remote \"a\"]\nurl = ssh://-oProxyCommand=x": true,
		"[remote \"a\"]\nurl = ../shared/x": true, "[remote \"a\"]\nurl = file:///nonexistent/%73hared": true, "[branch \"a\"]\nremote = x::y": true,
		"[user]\nname = a\rb": true, "[user": true,
	} {
		if found := findIn(nil, texts{".git/config": repository[".git/config"] + setting + "\n"}); (len(found) > 0) != wantHeld {
			t.Errorf("%q: found %+v", setting, found)
		}
	}
}

func TestWhatStaysOfSettings(t *testing.T) {
	found := findIn(nil, texts{".git/config": "[alias]\n\thi = !evil\n# note\n[user]\n\tname = A\n"})
	if want := "[alias]\n# note\n[user]\n\tname = A\n[alias]\n\thi = \"!echo\"\n"; len(found) != 1 || string(found[0].Safe) != want {
		t.Errorf("found %+v", found)
	}
}

func TestFiles(t *testing.T) {
	for name, c := range map[string]struct {
		before, written texts
		want            string
	}{
		"ordinary work":            {nil, texts{"Makefile": "x", "src/config": "x", "docs/hooks/a": "x", ".git/refs/heads/config": "x", ".git/hooks/a.sample*": "x", ".vscode/notes.md": "x"}, ""},
		"a link for a folder":      {nil, texts{"a/.vscode": "-> ../x", ".claude/hooks": "-> ../x", "b/link": "-> ../x"}, ".claude/hooks a/.vscode"},
		"through two links":        {texts{".envrc": "-> a", "a": "-> b/c", "b/c": ""}, texts{"b/c": "x"}, "b/c"},
		"what a loaded file loads": {texts{"web/.envrc": "if x; then . ./a; fi\n# dotenv", "web/a": "source_env ../b"}, texts{"b": "x", "web/.env": "x"}, "b"},
		"a flake":                  {texts{".envrc": "use flake"}, texts{"flake.nix": "x", "shell.nix": "x"}, "flake.nix"},
		"mise's file":              {texts{"mise.toml": "[env]\n_.file = '.env'"}, texts{".env": "x"}, ".env"},
		"commands":                 {nil, texts{"bin/ls*": "x", "bin/cat": "x", "bin/no-such-command*": "x", "bin/sh": "-> x", "other/ls*": "x"}, "bin/ls bin/sh"},
		"a pointer out":            {nil, texts{"a/.git": "gitdir: /elsewhere", "b/.git": "gitdir: ../.git/modules/b", "c/.git": "", ".git/commondir": "/x"}, ".git/commondir a/.git"},
		"a pointer's way":          {texts{"a/.git": "gitdir: ../store/a"}, texts{"store": "-> /elsewhere"}, "store"},
		"alternates":               {nil, texts{".git/objects/info/alternates": "/elsewhere\n"}, ".git/objects/info/alternates"},
		"a folder that wakes":      {texts{"x/config": "[core]\npager = x\n", "x/hooks/a*": "", "x/objects/a": ""}, texts{"x/refs/a": "", "x/HEAD": ""}, "x/config x/hooks/a"},
		"hooks in a git folder":    {nil, texts{".git/hooks/objects/a.sample": "", ".git/hooks/refs": "", ".git/hooks/HEAD": "", ".git/hooks/a*": ""}, ".git/hooks/HEAD .git/hooks/a .git/hooks/objects/a.sample .git/hooks/refs"},
		"an index that is none":    {nil, texts{".git/index": "x"}, ".git/index"},
		"rebases":                  {nil, texts{".git/sequencer/todo": "pick 1\n x y\n", ".git/rebase-merge/strategy": "ort\n", ".git/rebase-apply/apply-opt": " '--unsafe-paths'"}, ".git/rebase-apply/apply-opt .git/sequencer/todo"},
		"policies":                 {texts{"was.json": `{"pbp": 1}`}, texts{"was.json": "{}", "is.YML": "\ufeffpbp: 1", "other.json": `{"a": "pbp"}`}, "is.YML was.json"},
		"remade, and a repository": {texts{"package.json": ""}, texts{"node_modules/a/.envrc": "", "node_modules/b/.git/hooks/a*": ""}, "node_modules/b/.git/hooks/a"},
	} {
		var got []string
		for _, f := range findIn(c.before, c.written) {
			got = append(got, strings.TrimPrefix(f.Path, top+"/"))
		}
		slices.Sort(got)
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: found %q, want %q", name, got, c.want)
		}
	}
}

func TestTheListIsWellFormed(t *testing.T) {
	for first := range autorunList().inFolder {
		if strings.ContainsAny(first, "*?[{") {
			t.Errorf("%s is a first name with a wildcard", first)
		}
	}
	for _, ref := range autorunList().loads {
		if ref.expression().NumSubexp() == 0 && ref.otherwise == "" {
			t.Errorf("%s names no file", ref.expression())
		}
	}
}
