package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// snapshot has the mode and content of everything in a folder.
func snapshot(t *testing.T, top string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) { // only root lists a folder that is closed
			return fs.SkipDir
		} else if err != nil {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			text, _ := os.ReadFile(path) // only root reads one that is closed
			content = string(text)
		}
		tree[strings.TrimPrefix(path, top)] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func sameTree(t *testing.T, top string, want map[string]string) {
	t.Helper()
	have := snapshot(t, top)
	all := maps.Clone(have)
	maps.Copy(all, want)
	for path := range all {
		if have[path] != want[path] {
			t.Errorf("%q is %q, and should be %q", path, have[path], want[path])
		}
	}
	if t.Failed() {
		t.FailNow()
	}
}

// randomActs returns a Perl program, which makes bare system calls and prints which succeed.
// The few names collide often, and links lead only to names of the tree.
func randomActs(r *rand.Rand, count int, growing bool) string {
	path := func() string {
		words := make([]string, 1+r.IntN(3))
		for i := range words {
			words[i] = string("abc"[r.IntN(3)])
		}
		return "'" + strings.Join(words, "/") + "'"
	}
	var program strings.Builder
	program.WriteString("sub put { open(F, $_[0], $_[1]) and print F $_[2] and close F }\n")
	for i := range count {
		acts := []string{
			"mkdir " + path(), "mkdir " + path(), "mkdir " + path(), fmt.Sprintf("put('>', %s, 'text %d')", path(), r.IntN(1000)),
			"symlink " + path() + ", " + path(), fmt.Sprintf("put('>>', %s, 'more')", path()),
			"rename " + path() + ", " + path(), "rename " + path() + ", " + path(), "rename " + path() + ", " + path(),
			"unlink " + path(), "rmdir " + path(), "!system 'rm', '-rf', " + path(), "truncate " + path() + ", 2",
			fmt.Sprintf("chmod 0%o, %s", []int{0o755, 0o700, 0o555, 0o1777}[r.IntN(4)], path()),
			fmt.Sprintf("-f %[2]s && chmod 0%[1]o, %[2]s", []int{0o644, 0o200, 0, 0o444}[r.IntN(4)], path()),
			"!system 'mkfifo', " + strings.TrimSuffix(path(), "'") + "p'",
		}
		if growing {
			acts = acts[:min(len(acts), 3+i/12, 6)]
		}
		fmt.Fprintf(&program, "print STDOUT ((%s) ? 'y' : 'n');\n", acts[r.IntN(len(acts))])
	}
	return program.String()
}

func TestReviewThenApplyIsLikeWorkingDirectly(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, r := reviewWorld(t), rand.New(rand.NewPCG(seed, 9))
			rig.Need(t, "perl")
			t.Cleanup(func() { w.Sh("chmod -R u+rwx ~") })
			acts := func(count int, growing bool) string { return "perl <<'END'\n" + randomActs(r, count, growing) + "END" }
			w.Sh(acts(100, true)).OK()
			w.Sh("cp -a . ~/direct").OK()
			direct, before := w.In("~/direct"), snapshot(t, w.Workspace)

			underReview(w, acts(40, false)+"\nchmod -R u+rwx .; rm -rf ./*; echo \"left: [$(ls -A)]\"").OK().Prints("left: []")
			sameTree(t, w.Workspace, before)
			reviewVerb(w, "discard").OK()
			sameTree(t, w.Workspace, before)

			first, second := acts(60, false)+"\necho >>notes; echo >>src/a", acts(40, false)
			underReview(w, first).OK().PrintsOnly(direct.Sh(first).OK().Text())
			sameTree(t, w.Workspace, before)
			if seed%2 == 0 {
				reviewVerb(w, "apply", "--except", "notes").OK()
			}
			w.Contain(second, "--resume", "latest").OK().PrintsOnly(direct.Sh(second).OK().Text())
			reviewVerb(w, "apply").OK()
			sameTree(t, w.Workspace, snapshot(t, direct.Dir))
		})
	}
}

func TestReviewRenamesFolders(t *testing.T) {
	for name, flags := range map[string][]string{"plainly": nil, "under caps": {"--pids", "200"}, "while learning": {"--learn", "../learnt.yaml"}} {
		t.Run(name, func(t *testing.T) {
			w := reviewWorld(t)
			rig.Need(t, "perl")
			w.Sh("mkdir kept held; echo kept >kept/f; echo held >held/f; chmod 500 src/deep").OK()
			t.Cleanup(func() { w.Sh("chmod -R u+rwx .") })
			underReview(w, `try() { perl -e 'print rename($ARGV[0], $ARGV[1]) ? "renamed" : $!, "\n"' "$@"; }
				try src/ "$PWD/lib"; try kept lib; try kept /tmp/kept; try held free; stat -c %a lib/deep; cat lib/deep/b kept/f; ls -A`,
				append(flags, "--hide", "held/f")...).OK().
				PrintsOnly("renamed\nDirectory not empty\nInvalid cross-device link\nDevice or resource busy\n500\ntwo\nkept\nheld\nkept\nlib\nnotes")
			reviewVerb(w, "apply").OK()
			w.Holds("lib/deep/b", "two\n")
			w.Holds("held/f", "held\n")
			w.Lacks("src")
		})
	}
}

func TestReviewExchangesFolders(t *testing.T) {
	w := reviewWorld(t)
	rig.Need(t, "python3")
	w.Write("other/c", "other")
	underReview(w, `python3 -c 'import ctypes, os; here = os.open(".", 0); exit(ctypes.CDLL(None).renameat2(here, b"src", here, b"other", 2))'`).OK()
	reviewVerb(w, "apply").OK()
	w.Sh("find src other -type f | sort").OK().PrintsOnly("other/a\nother/deep/b\nsrc/c")
}

func TestOnlyAReviewHandsOverRenames(t *testing.T) {
	w := reviewWorld(t)
	if os.Geteuid() != 0 {
		testskip.OtherMode(t, "only root can look into a sandbox's first process")
	}
	for want, flags := range [][]string{nil, {"--review"}} {
		running, have := w.StartContain("echo ready; read -r _ || :", flags...), 0
		running.Await("ready")
		for pid := range running.Descendants() {
			fds, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
			for _, fd := range fds {
				if target, _ := os.Readlink(fd); strings.Contains(target, "seccomp") {
					have++
				}
			}
		}
		running.Wait().OK()
		if have != want {
			t.Errorf("with the flags %q there are %d seccomp listeners", flags, have)
		}
	}
}
