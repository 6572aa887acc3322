//go:build slow

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// capped runs sharness-ai with 512 MiB for each of its processes.
func capped(w *rig.World, args ...string) *rig.Result {
	return w.Exec("prlimit", append([]string{"--data=536870912", rig.Binary()}, args...)...)
}

// numbered returns a format filled with each number from 1 to n.
func numbered(format string, n int) (items []string) {
	for i := range n {
		items = append(items, fmt.Sprintf(format, i+1))
	}
	return items
}

func TestEachLimitAtItsEdgeAndPastIt(t *testing.T) {
	inOneMode(t)
	w := world(t)
	run := func(w *rig.World, text string, flags ...string) []string {
		return append([]string{"run", "--policy", writePolicy(w, "policy.json", text)}, flags...)
	}
	nouns := func(id, files, more string) string {
		return `{"pbp":1,"level":3,"id":"` + id + `","files":{"exec":[$SYSTEM],` + files + `}` + more + `}`
	}
	const read = `"read":[$SYSTEM]`
	padded := func(w *rig.World, text string, size int) string {
		text = w.Read(writePolicy(w, "policy.json", text))
		return text + strings.Repeat(" ", size-len(text))
	}
	for name, c := range map[string]struct {
		limit  int
		says   string
		launch func(w *rig.World, n int) []string
	}{
		"a document's bytes": {1 << 20, "1 MiB", func(w *rig.World, n int) []string { return run(w, padded(w, nouns("app", read, ""), n)) }},
		"a saved chain's bytes": {32 << 20, "32 MiB", func(w *rig.World, n int) []string {
			return run(w, padded(w, w.Sharness("explain", "--format", "json", writePolicy(w, "policy.json", nouns("app", read, ""))).OK().Stdout, n))
		}},
		"an integer": {1<<53 - 1, "2^53", func(w *rig.World, n int) []string {
			return run(w, nouns("app", read, fmt.Sprintf(`,"process":{"max_seconds":%d}`, n)))
		}},
		"an id": {200, "200", func(w *rig.World, n int) []string { return run(w, nouns(strings.Repeat("é", n), read, `,"home":{}`)) }},
		"an agent": {64, "64", func(w *rig.World, n int) []string {
			return run(w, `{"pbp":1,"level":5,"contain":{"workspace":".","agent":"`+strings.Repeat("a", n)+`"}}`)
		}},
		"a path": {4096, "4096", func(w *rig.World, n int) []string {
			return run(w, nouns("app", `"read":[$SYSTEM,"`+strings.Repeat("/absent-", 513)[:n]+`"]`, ""))
		}},
		"layers": {32, "32 layers", func(w *rig.World, n int) []string {
			var flags []string
			for _, id := range numbered("layer-%d", n) {
				flags = append(flags, "--layer", writePolicy(w, id, `{"pbp":1,"level":3,"id":"`+id+`","network":"none"}`))
			}
			return run(w, nouns("app", read, ""), flags...)
		}},
		"the sites' ports": {256, "256 different ports", func(_ *rig.World, n int) []string {
			return []string{"contain", "--sites", strings.Join(numbered("site.test:2%04d", n), ",")}
		}},
		"hidden paths": {10_000, "more than 10000 paths", func(w *rig.World, n int) []string {
			w.Sh(fmt.Sprintf("mkdir -p keys; cd keys; seq %d | xargs touch", n)).OK()
			return run(w, nouns("app", `"read":[$SYSTEM,"$WORK"],"hide":["$WORK/keys/*"]`, ""))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := w.For(t)
			launch := func(n int) *rig.Result { return capped(w, append(c.launch(w, n), "--", "echo", "started")...) }
			launch(c.limit).OK().PrintsOnly("started")
			refused(t, launch(c.limit+1), c.says)
		})
	}
}

func TestNestingAtItsEdgeAndPastIt(t *testing.T) {
	inOneMode(t)
	w := world(t)
	const around = 4 // the document, files, guard and its item
	for _, name := range []string{"policy.json", "policy.yaml"} {
		nested := func(depth int) string {
			schema := strings.Repeat(`{"not":`, depth-around-1) + "{}" + strings.Repeat("}", depth-around-1)
			return writePolicy(w, name, `{"pbp":1,"level":3,"id":"app","files":{"write":["$WORK"],"guard":[{"path":"$WORK/a","schema":`+schema+`}]}}`)
		}
		capped(w, "policy", "hash", nested(64)).OK().Prints("sha256:")
		refused(t, capped(w, "run", "--policy", nested(65), "--", "echo", "started"), name, "than 64")
		refused(t, capped(w, "run", "--policy", nested(100_000), "--", "echo", "started"), name)
	}
}

func TestEndlessDocumentsAreRefusedUnderACap(t *testing.T) {
	inOneMode(t)
	w := world(t)
	aliases := "pbp: 1\nid: app\nnotes:\n- &a0 [text]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("- &a%d [%s]\n", i+1, strings.Join(slices.Repeat([]string{fmt.Sprint("*a", i)}, 9), ","))
	}
	good := writePolicy(w, "good.json", shellPolicy)
	capped(w, "run", "--policy", good, "--", "echo", "started").OK().PrintsOnly("started")
	dense := `"notes":[` + strings.Repeat("[],", 10<<20) + "[]]"
	for _, text := range []string{`{"levels":[{"level":3,"document":{` + dense + `}}]}`, `{"levels":[` + strings.Repeat("{},", 10<<20) + `{}]}`, `{"levels":[],"rows":{` + dense + `}}`} {
		refused(t, capped(w, "run", "--policy", writePolicy(w, "dense.json", text), "--", "echo", "started"), "dense.json")
	}
	w.Sh("truncate -s 4G ../sparse.json").OK()
	for _, file := range []string{"/dev/zero", w.Path("~/sparse.json"), writePolicy(w, "aliases.yaml", aliases)} {
		refused(t, capped(w, "run", "--policy", file, "--", "echo", "started"), file, "MiB")
		refused(t, capped(w, "run", "--policy", good, "--layer", file, "--", "echo", "started"), file, "MiB")
	}
}

func TestReviewRenamesAFolderUpToItsDepth(t *testing.T) {
	w := reviewWorld(t)
	rename := func(depth int) *rig.Result {
		top := fmt.Sprint("top", depth)
		w.Write(top+strings.Repeat("/d", depth)+"/file", "text")
		script := fmt.Sprintf(`import os; os.rename(%q, "moved")`, top)
		return capped(w, "contain", "--review", "--", "sh", "-c", rig.Need(t, "python3")+` -c "$0"; find moved `+top+` -name file`, script)
	}
	rename(256).Prints("moved/d/").Omits("top256/d/", "cross-device")
	rename(257).Says("cross-device").Prints("top257/d/").Omits("moved/d/")
}

func TestReviewAppliesAPathUpToItsLength(t *testing.T) {
	w := reviewWorld(t)
	perl := rig.Need(t, "perl")
	at := func(length int, do string) string { // 40 folders take 4,000 bytes
		return fmt.Sprintf(`%s -e 'for (1..40) { mkdir "d" x 99; chdir "d" x 99 or die } $f = "f" x %d; %s or die'`, perl, length-4000, do)
	}
	const create = `open F, ">", $f`
	underReview(w, at(4089, create)).OK()
	reviewVerb(w, "apply").OK()
	w.Sh(at(4089, "-f $f")).OK()
	underReview(w, at(4090, create)).OK()
	reviewVerb(w, "apply").Exits(1).Says("longer than the kernel takes")
	w.Sh(at(4090, "-f $f")).Fails()
}

func TestReviewComparesAFileUpToItsSize(t *testing.T) {
	w := reviewWorld(t)
	underReview(w, fmt.Sprintf("truncate -s %d within; truncate -s %d past", 4<<20, 4<<20+1)).OK()
	capped(w, "review", "diff").OK().Prints("within is binary", "past is too large to show")
}
