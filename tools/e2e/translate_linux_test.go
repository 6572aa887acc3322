package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// translation is what `policy translate --format json` prints.
type translation struct {
	Text string
	Rows []translatedRow
}

type translatedRow struct{ Name, Resource, Fate string }

// translated saves a policy's translation, and checks the fates of the rows in want.
func translated(t *testing.T, w *rig.World, file, form string, want map[string]string) (string, translation) {
	t.Helper()
	result := decode[translation](t, w.Sharness("policy", "translate", file, "--to", form, "--format", "json").OK().Stdout)
	fates := map[string]string{}
	for _, row := range result.Rows {
		fates[row.Name] = row.Fate
	}
	for name, fate := range want {
		if fates[name] != fate {
			t.Errorf("%q is %q, want %s, in %v", name, fates[name], fate, fates)
		}
	}
	return w.Write(w.Root+"/translated", result.Text), result
}

func withBubblewrap(t *testing.T) *rig.World {
	t.Helper()
	w := world(t)
	rig.Need(t, "bwrap")
	rig.SkipIfBare(t, "bubblewrap needs user namespaces")
	return w
}

// awkward is a folder's name that a shell, or CSV, would misread.
const awkward = `it's "$(touch pwned)", a;b #c`

func TestBubblewrapHoldsTheRowsItClaims(t *testing.T) {
	w := withBubblewrap(t).With("KEPT=a b", "DROPPED="+canary, "TOKEN="+canary)
	site := w.HTTP("localhost", rig.Text("served"))
	for _, path := range []string{"own", ".env", "keys/k", "deep/locked/l", "~/notes/n", "~/drop/d", "~/.ssh/key", "~/" + awkward + "/x"} {
		w.Write(path, canary)
	}
	odd, _ := json.Marshal("~/" + awkward) // a string always can be
	file := writePolicy(w, "p.json", fmt.Sprintf(`{"pbp":1,"level":3,"id":"b\"$(x)","workspace":"$WORK","files":{"exec_readable":true,
		"read":[$SYSTEM,"$WORK","~/notes",%s],"write":["$WORK","~/drop"],"hide":["./.e*","./keys"],"read_only":["./deep/locked"]},
		"env":["KEPT","TOK*","SET=a\nb $PATH"],"secrets":["TOKEN@a.test"],"network":{"sites":["localhost:%d"]},"process":{"max_memory_mb":512}}`, odd, site.Port))
	script, _ := translated(t, w, file, "bubblewrap", map[string]string{
		"read " + w.Workspace: "held", "write " + w.Workspace: "held", "read ~/notes": "held", "read ~/" + awkward: "held",
		"hide ./.e*": "held", "hide ./keys": "held", "read_only ./deep/locked": "held",
		"write ~/drop": "narrower", "tcp localhost:" + port(site): "narrower", "at most 512 MB of memory": "wider",
	})
	inside := func(command string) *rig.Result { return w.Exec("sh", script, "sh", "-ec", command) }
	inside(`cat own ~/notes/n deep/locked/l ~/it*/x; echo more >>own; echo new >deep/new; echo t >/tmp/t`).OK().PrintsOnly(strings.Repeat(canary, 4))
	w.Holds("own", canary+"more\n")
	w.Lacks("pwned")
	inside(`printf '%s|%s' "$KEPT" "$SET"; test $(id -u) != 0; grep -q 'NoNewPrivs:.1' /proc/self/status`).OK().PrintsOnly("a b|a\nb $PATH")
	for _, act := range []string{
		"cat .env", "cat keys/k", "ls keys", "cat ~/.ssh/key", "cat ~/drop/d", ": >>~/notes/n", ": >>deep/locked/l", ": >deep/locked/new",
		"mv deep moved; mv moved deep", "mv .env moved; mv moved .env", "printenv DROPPED", "printenv TOKEN", "unshare -U true", get("127.0.0.1", site.Port),
	} {
		inside(act).Fails().Omits(canary)
		w.Sh(act).OK()
	}
	w.Sharness("policy", "translate", file, "--to", "bubblewrap").OK().Prints("cannot hold a list of sites", "#   tcp localhost:"+port(site)).Says("1 wider")
	w.Sharness("policy", "translate", file, "--to", "bwrap").Exits(2).Says("bubblewrap, docker")
}

func TestBubblewrapHoldsTheTimeLimit(t *testing.T) {
	w := withBubblewrap(t)
	file := writePolicy(w, "p.json", `{"pbp":1,"level":3,"id":"b","files":{"read":[$SYSTEM],"exec":[$SYSTEM]},"process":{"max_seconds":1}}`)
	script, _ := translated(t, w, file, "bubblewrap", map[string]string{"at most 1 seconds": "held"})
	w.Exec("sh", script, "sh", "-c", "trap '' TERM; sleep 1000").Exits(124)
}

// A launch is the measure: the script may differ from it only beneath a row that says so.
func TestBubblewrapDiffersFromALaunchOnlyWhereItSays(t *testing.T) {
	withBubblewrap(t)
	compared := 0
	for seed := range seeds() {
		m := newMaze(rig.New(t))
		file, text := m.policy(rand.New(rand.NewPCG(seed, 4)))
		launch := m.attempt(t, func(script string) *rig.Result { return m.Run(file, script) })
		if launch == nil {
			continue
		}
		box, result := translated(t, m.World, file, "bubblewrap", nil)
		for act, did := range m.attempt(t, func(script string) *rig.Result { return m.Exec("sh", box, "sh", "-ec", script) }) {
			op, path, _ := strings.Cut(act, " ")
			fate := map[bool]string{true: "wider", false: "narrower"}[did]
			declared := slices.ContainsFunc(result.Rows, func(r translatedRow) bool {
				beneath := func(path string) bool { return policy.Within(realPath(path), realPath(m.Path(r.Resource))) }
				linkFolder, _, linked := strings.Cut(path, "/to-") // a link goes with the folder that holds it
				return r.Fate == fate && (beneath(path) || !did && linked && beneath(linkFolder))
			})
			onlyRunOrList := op == "exec" || slices.Contains(m.folders, path)
			compared++
			if did != launch[act] && (!declared || did && !onlyRunOrList) {
				t.Errorf("seed %d: %s: %v under bubblewrap, %v in a launch\n%s", seed, act, did, launch[act], text)
			}
		}
	}
	if compared == 0 {
		t.Fatal("every launch was refused")
	}
}
