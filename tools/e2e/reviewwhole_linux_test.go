package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// Each file's content is its first path, so the model is a pair of snapshots: a file that
// holds something else than at the launch is the person's, and no apply may lose it.
func TestReviewAgreesWithAModelWhileThePersonRenamesFolders(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, r := reviewWorld(t), rand.New(rand.NewPCG(seed, 17))
			folder := func(depth int) string {
				return strings.Join(strings.Fields(fmt.Sprintf("%c %c %c", 'a'+r.IntN(3), 'a'+r.IntN(3), 'a'+r.IntN(3)))[:depth], "/")
			}
			if seed%2 == 1 { // more folders than a launch takes note of
				w.Sh("seq 300 | xargs mkdir").OK()
			}
			w.Sh("for a in a b c; do for b in a b c; do for c in a b c; do mkdir -p $a/$b/$c; for d in $a $a/$b $a/$b/$c; do echo $d >$d/f; done; done; done; done").OK()
			app, person, touched := "", "", map[string]bool{}
			for i := range 16 {
				file := folder(1+r.IntN(3)) + "/f"
				if _, done := touched[file]; !done {
					touched[file] = i%4 == 0
					app += map[bool]string{true: "rm ", false: "echo app >>"}[touched[file]] + file + "; "
				}
			}
			for range 3 {
				depth := 1 + r.IntN(3)
				if one, other := folder(depth), folder(depth); one != other {
					person += fmt.Sprintf("mv %s ~/old; mv %s %[1]s; mv ~/old %[2]s; touch %[1]s/x %[2]s/x; ", one, other)
				}
			}
			atLaunch := snapshot(t, w.Workspace)
			running := w.StartContain(app+"echo ready; read -r _ || :", "--review")
			running.Await("ready")
			if seed%3 == 0 {
				running.Wait().OK()
			}
			w.Sh(person + ":").OK()
			if seed%3 != 0 {
				running.Wait().OK()
			}

			want, except := snapshot(t, w.Workspace), []string{"apply"}
			listed := reviewVerb(w, "diff", "--names").OK()
			for file, removed := range touched {
				reported := strings.Contains(listed.Stdout, " "+file+"  (CHANGED OUTSIDE")
				switch top, _, _ := strings.Cut(file, "/"); {
				case reported && !strings.Contains(" "+person, " "+top):
					t.Errorf("%s is a conflict, though the person only ran: %s", file, person)
				case reported:
					except = append(except, "--except", file)
				case want["/"+file] != atLaunch["/"+file]:
					t.Errorf("%s would be lost after: %s\n%s", file, person, listed)
				case removed:
					delete(want, "/"+file)
				default:
					want["/"+file] += "app\n"
				}
			}
			reviewVerb(w, except...).OK()
			sameTree(t, w.Workspace, want)
		})
	}
}

func TestReviewKeepsAFolderWholeWhoseRenameIsCutShort(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} { // the first is what --timeout sends
		t.Run(signal.String(), func(t *testing.T) {
			w := reviewWorld(t)
			w.Sh("for d in $(seq 12); do mkdir src/$d; (cd src/$d; seq 250 | xargs touch); done").OK()
			want := snapshot(t, w.Workspace)
			running := w.StartContain("rm src/*/7; echo new >src/new; exec mv src lib", "--review")
			rig.Await(t, "two folders to have moved", func() bool {
				moved, _ := filepath.Glob(w.State("v1/reviews/*/0/upper/.sharness-rename-*/[0-9]*"))
				return len(moved) > 1
			})
			running.Signal(signal)
			running.Wait()
			count := "find src lib -type f 2>/dev/null | cut -d/ -f1 | uniq -c"
			seen := strings.Fields(w.Contain(count, "--resume", "latest").OK().Stdout)
			if len(seen) != 2 || seen[0] != "2991" {
				t.Fatalf("the view has %q", seen)
			}
			reviewVerb(w, "apply").OK()
			w.Sh("[ -e src ] || mv lib src; rm src/new; for d in $(seq 12); do [ ! -e src/$d/7 ]; touch src/$d/7; done").OK() // the rename may have won the race
			sameTree(t, w.Workspace, want)
		})
	}
}

func TestReviewThatFillsItsDiskCanBeRead(t *testing.T) {
	w := reviewWorld(t)
	disk := w.Mkdir(w.Root + "/disk")
	t.Cleanup(func() { w.Sh("chmod -R u+rwx .") })
	result := w.On(rig.SmallDisk).With("DISK="+disk, "XDG_STATE_HOME="+disk).Sh(`
		sharness-ai contain --review -- sh -c 'echo new >notes; rm src/a; mkdir shut; echo new >shut/f; chmod 0 shut; cat /dev/zero >big' || :
		cat /dev/zero >$DISK/rest || :
		sharness-ai review; sharness-ai review diff; sharness-ai review apply notes; sharness-ai review apply; sharness-ai review`)
	if strings.Contains(result.Stderr, "extended attributes") {
		testskip.Missing(t, "extended attributes on a tmpfs, which Linux has from 6.6")
	}
	result.OK().Says("No space left", "5 changes").Prints("-three\n+new\n", "added     shut/f", "4 left", "no review is pending")
	w.Sh("stat -c %a shut; chmod 700 shut; cat notes shut/f; ls src").OK().PrintsOnly("0\nnew\nnew\ndeep")
}

func TestReviewKeepsAFileSparse(t *testing.T) {
	w := reviewWorld(t)
	underReview(w, "truncate -s 128M holes; echo end >>holes").OK()
	reviewVerb(w, "apply").OK()
	w.Sh("stat -c %s holes; tail -c 4 holes").OK().PrintsOnly("134217732\nend")
	info, err := os.Stat(w.Path("holes"))
	if err != nil || info.Sys().(*syscall.Stat_t).Blocks > 2048 {
		t.Errorf("the holes were filled: %+v, %v", info.Sys(), err)
	}
}

func TestReviewCountsOnlyGitsObjects(t *testing.T) {
	w := reviewWorld(t)
	rig.Need(t, "git")
	w.Sh("git init -q").OK()
	loose, pack := ".git/objects/ab/"+strings.Repeat("c", 38), ".git/objects/pack/pack-"+strings.Repeat("c", 40)+".pack"
	underReview(w, "git add notes; mkdir -p tools.git/objects .git/objects/ab; echo 'echo planted' | tee tools.git/objects/db .git/objects/db "+loose+" "+pack+
		"; chmod +x tools.git/objects/db").OK()
	reviewVerb(w, "diff").OK().Prints("added     tools.git/objects/db  (mode 0755)", "added     .git/objects/db", "added     "+loose, "added     "+pack,
		"+echo planted", "added     3 files and folders of git's objects")
}

func TestReviewAsksAboutAnIndexThatLeavesTheWorktree(t *testing.T) {
	for _, name := range []string{".git/hooks/post-checkout", "../x", "harmless"} {
		t.Run(name, func(t *testing.T) {
			w := reviewWorld(t)
			rig.Need(t, "git")
			rig.Need(t, "perl")
			w.Sh("git init -q").OK()
			allowed := strings.Repeat("Z", len(name))
			underReview(w, fmt.Sprintf(`echo x >%s; git add %[1]s; perl -0777 -pi -MDigest::SHA=sha1 -e 's{%[1]s}{%s}; substr($_, -20) = sha1(substr($_, 0, -20))' .git/index`, allowed, name)).OK()
			if name == "harmless" {
				reviewVerb(w, "apply").OK()
				w.Sh("git ls-files").OK().PrintsOnly(name)
				return
			}
			reviewVerb(w, "diff").OK().Prints(strconv.Quote(name))
			reviewVerb(w, "apply", "--yes").Exits(1).Says("outside the worktree", "--except .git/index")
			w.Lacks(".git/index")
		})
	}
}

func TestReviewAsksAboutWhatThePolicyWatches(t *testing.T) {
	w := reviewWorld(t)
	file := writePolicy(w, "watch.json", `{"pbp":1,"level":3,"id":"watch","files":{"read":[$SYSTEM,"$WORK"],"exec":[$SYSTEM],"write":["$WORK"],"watch":["$WORK/src/deep/*"],"review":["/"]}}`)
	w.Run(file, "echo new | tee src/a src/deep/b").OK()
	reviewVerb(w, "apply").Exits(1).Says("would run", "src/deep/b").Omits("src/a")
}
