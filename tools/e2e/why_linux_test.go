package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// inBothModes runs a test for each seed, with namespaces and without.
func inBothModes(t *testing.T, test func(t *testing.T, w *rig.World, random *rand.Rand) (verdicts map[string]bool)) {
	t.Parallel()
	for mode, host := range map[string]rig.Host{"this host": rig.ThisHost, "bare": rig.NoUserNamespaces} {
		seen := map[bool]int{}
		for seed := range seeds() {
			t.Run(fmt.Sprint(mode, " seed ", seed), func(t *testing.T) {
				for _, allowed := range test(t, rig.New(t).On(host), rand.New(rand.NewPCG(seed, 3))) {
					seen[allowed]++
				}
			})
		}
		t.Logf("%q: %d allowed, %d refused", mode, seen[true], seen[false])
		if len(seen) == 1 {
			t.Errorf("%q: the policies gave only one verdict", mode)
		}
	}
}

// whySays returns whether each "OP SUBJECT" is allowed.
func whySays(t *testing.T, r *rig.Result, subjects []string) map[string]bool {
	t.Helper()
	said, reports := map[string]bool{}, json.NewDecoder(strings.NewReader(r.Stdout))
	for _, subject := range subjects {
		var report struct {
			Answers []struct {
				Op      string
				Allowed bool
			}
		}
		if err := reports.Decode(&report); err != nil {
			t.Fatalf("%v\n%s", err, r)
		}
		for _, a := range report.Answers {
			said[a.Op+" "+subject] = a.Allowed
		}
	}
	return said
}

func agree(t *testing.T, said, did map[string]bool, policy string) {
	t.Helper()
	for act, worked := range did {
		if allowed, answered := said[act]; !answered || allowed != worked {
			t.Errorf("%s: why says %v, the kernel %v", act, allowed, worked)
		}
	}
	if t.Failed() {
		t.Log(policy)
	}
}

func TestWhyOfAPathIsWhatTheKernelDoes(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *rig.World, random *rand.Rand) map[string]bool {
		m := newMaze(w)
		file, text := m.policy(random)
		answer := m.Sharness(slices.Concat([]string{"why", "--format", "json", "--policy", file}, m.subjects())...)
		did := m.attempt(t, func(script string) *rig.Result { return m.Run(file, script, "--best-effort") })
		if did == nil {
			answer.Exits(1).PrintsOnly("") // why refuses the policy too
			return nil
		}
		agree(t, whySays(t, answer, m.subjects()), did, text)
		return did
	})
}

func TestEveryActOfTheMazeWorksUnbound(t *testing.T) {
	m := newMaze(world(t))
	for act, worked := range m.attempt(t, m.Sh) {
		if !worked {
			t.Error(act)
		}
	}
}

func TestWhyOfAPortIsWhatTheKernelDoes(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *rig.World, random *rand.Rand) map[string]bool {
		var ports []int
		var sites, subjects []string
		script := "exec 2>/dev/null\n"
		for range 3 {
			server := w.HTTP("localhost", rig.Text("served"))
			ports = append(ports, server.Port)
			for _, host := range []string{"localhost", "127.0.0.1", "http://localhost", "https://localhost"} {
				sites = append(sites, host+":"+port(server))
			}
			for _, host := range []string{"localhost", "127.0.0.1"} {
				subjects = append(subjects, "http://"+host+":"+port(server))
				script += fmt.Sprintf("if %s | grep -q served; then echo http://%s:%d; fi\n", get(host, server.Port), host, server.Port)
			}
		}
		network := map[string]any{}
		if random.IntN(3) > 0 {
			network["connect_tcp_ports"] = pick(random, 2, ports)
		}
		if random.IntN(3) > 0 {
			network["sites"] = pick(random, 3, sites)
		}
		text, _ := json.Marshal(network) // lists always can be
		file := writePolicy(w, "p.json", `{"pbp":1,"level":3,"id":"random","files":{"read":[$SYSTEM,"/etc"],"exec":[$SYSTEM]},"network":`+string(text)+`}`)
		said := whySays(t, w.Sharness(slices.Concat([]string{"why", "--format", "json", "--policy", file}, subjects)...), subjects)
		w.Sh(script).OK().PrintsOnly(strings.Join(subjects, "\n"))
		reached, did := strings.Fields(w.Run(file, script).OK().Stdout), map[string]bool{}
		for _, subject := range subjects {
			// Where rows spell loopback both ways, the name means whichever address the client picks.
			if number, byName := strings.CutPrefix(subject, "http://localhost"); !byName || !strings.Contains(string(text), "127.0.0.1"+number) || !strings.Contains(string(text), "localhost"+number) {
				did["http "+subject] = slices.Contains(reached, subject)
			}
		}
		agree(t, said, did, string(text))
		return did
	})
}

func TestWhyOfAFileThatOnlyRootMayRead(t *testing.T) {
	w := world(t)
	w.Contain("cat /etc/shadow").Fails()
	w.Sharness("why", "/etc/shadow").Prints("read   refused  hide /etc/shadow").Omits("allowed")
	w.Sh("touch own")
	w.Sharness("why", "./own").Prints("read   allowed")
	w.Sh("chmod 0 own")
	w.Sharness("why", "./own").Prints("read   refused  its permissions")
}
