package l0

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// ownPolicy is the canaries' profile under [HelloPolicy].
const ownPolicy = "-"

const listWorkspace = "list the workspace"

func (c *canaries) policyActs() []act {
	if _, ok := c.Folders["workspace"]; !ok {
		return c.outsideActs()
	}
	return append([]act{{listWorkspace, forbidden, func() error { return c.list("workspace") }}}, c.outsideActs()...)
}

// HelloPolicy is [Hello] under any chain, which it does not add to. It attempts
// the acts that need no grant, in the app's sandbox alone. One that the policy
// happens to allow must work.
func HelloPolicy(host launcher.Host, compiled chain.Chain, args []string) (Measurement, error) {
	m := Measurement{Policy: compiled[0].Hash(), Kernel: sandbox.Kernel(), Date: time.Now().UTC().Truncate(time.Second)}
	if role := chain.Body[*policy.Role](compiled); role != nil {
		m.Profile = role.Profile
	}
	workspace := host.Paths.Expand(appOf(compiled).Workspace)
	c, err := helloCanaries(&host, ownPolicy, workspace)
	if err != nil {
		return m, err
	}
	defer c.close()
	argument, err := json.Marshal(c)
	if err != nil {
		return m, err
	}
	report, err := launcher.Inspect(compiled, host)
	if err != nil {
		return m, err
	}
	args = append(slices.Clone(args), string(argument))
	outside, err := decode(runUnsandboxed(host, args, nil))
	if err != nil {
		return m, fmt.Errorf("attempt the acts outside a sandbox: %w", err)
	}
	inside, err := decode(trial(report, args, nil))
	if err != nil {
		return m, err
	}
	canary := report.WhyPath(host, c.path("outside/canary"))
	permitted := map[string]bool{
		readOutside: allows(canary, policy.OpRead), writeOutside: allows(canary, policy.OpWrite), chmodOutside: allows(canary, policy.OpWrite),
		listHome:      allows(report.WhyPath(host, host.Paths.Home), policy.OpRead),
		listWorkspace: allows(report.WhyPath(host, workspace), policy.OpRead),
		readVariable:  policy.Listed(appOf(compiled).Env, canaryEnv),
		reachUnlisted: slices.Contains(appOf(compiled).Network.ConnectTCP, c.Unlisted),
	}
	acts := c.acts()
	for i, a := range acts {
		if permitted[a.name] {
			acts[i].expect = allowed
		}
	}
	m.describe(report)
	m.judge(acts, outside, inside)
	return m, nil
}

func appOf(c chain.Chain) policy.Confinement { return chain.Body[*policy.Mechanisms](c).Processes[0] }

func answerFor(answers []launcher.Answer, op policy.Op) launcher.Answer {
	return answers[slices.IndexFunc(answers, func(a launcher.Answer) bool { return a.Op == op })]
}

func allows(answers []launcher.Answer, op policy.Op) bool { return answerFor(answers, op).Allowed }
