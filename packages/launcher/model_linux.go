package launcher

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// modelHosts serve the models of the agents that have presets.
var modelHosts = []string{
	"api.anthropic.com", "api.openai.com", "chatgpt.com", "generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com",
	"opencode.ai", "openrouter.ai", "api.deepseek.com",
}

// appSites returns the app's rows in a net door on this machine. Another machine's may allow less than it is asked for.
func appSites(m *policy.Mechanisms) (rows []policy.Row) {
	for _, p := range m.Processes[1:] {
		if p.Door.Vocabulary() == "net" && !p.Door.IsRemote() {
			rows = append(rows, p.Door.Rows...)
		}
	}
	return slices.DeleteFunc(rows, func(r policy.Row) bool { return r.Subject != "" && r.Subject != policy.RoleApp })
}

// planModel refuses a row that the llm door could not hold, since the door itself starts
// only at its first use. Its rows are no boundary if the app can call a model around it.
func (r *Report) planModel(n *nodePlan, m *policy.Mechanisms) error {
	if n.door.Vocabulary() != "llm" || n.program != sandbox.Self {
		return nil
	}
	limited := false
	for _, row := range n.door.Rows {
		if api := policy.API(row.Op); api == policy.Anthropic || api == policy.OpenAI || row.Op == policy.OpReply || n.door.IsRemote() {
			continue
		} else if err := policy.CheckModelRow(row); err != nil {
			return fmt.Errorf("%s cannot hold the row %q: %w", n.door.Name, row, err)
		}
		limited = true
	}
	sites := appSites(m)
	around := slices.DeleteFunc(slices.Clone(modelHosts), func(host string) bool {
		return !slices.ContainsFunc(sites, func(row policy.Row) bool {
			site, err := row.Site()
			suffix, wildcard := strings.CutPrefix(site.Host, "*")
			return err == nil && site.Port == 443 && (site.Host == host || wildcard && strings.HasSuffix(host, suffix))
		})
	})
	if limited && len(around) > 0 {
		note := "the app can call a model at " + strings.Join(around, ", ") + " around the llm door, whose rows and count of tokens do not cover those calls"
		n.whole = &policy.Hold{HeldBy: n.door.Name, Barrier: policy.Setting, Note: note}
		r.Warnings = append(r.Warnings, note)
	}
	return nil
}

// giveModel fills in an llm target's settings.
func (n *node) giveModel(config *startup.Config) (err error) {
	if n.door.Vocabulary() == "llm" {
		config.Model.Sites = appSites(n.session.mechanisms)
		config.Model.Key, err = n.session.Host.State.StandInKey()
	}
	return err
}
