// Package llmhost is the llm door's part of a launch. It checks the door's rows, and says
// whether the app can call a model around it.
package llmhost

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Config is what the hook tells a target.
type Config struct {
	Model Model `json:"model,omitzero"`
}

// Model is the one key of a [Config].
type Model struct {
	// Key makes the text that the provider gets in place of a secret. It is the same in each session.
	Key []byte `json:"key,omitzero"`
	// Sites are the app's rows in the net door. The provider may fetch only what they allow.
	Sites []policy.Row `json:"sites,omitzero"`
}

// modelHosts serve the models of the agents that have presets.
var modelHosts = []string{
	"api.anthropic.com", "api.openai.com", "chatgpt.com", "generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com",
	"opencode.ai", "openrouter.ai", "api.deepseek.com",
}

// Hook is the llm door's.
type Hook struct{}

// Attach implements [hook.Hook].
func (Hook) Attach(s *hook.Session, n *hook.Node) hook.Door { return &door{Node: n, session: s} }

type door struct {
	*hook.Node
	session *hook.Session
	// bypass, if set, says how the app can call a model without the door.
	bypass string
}

// Bind refuses a row that a bundled door could not hold, since that starts only at its first use.
func (d *door) Bind() error {
	limited := false
	for _, row := range d.Door.Rows {
		if row.Op == llmrules.OpUse { // only the process can tell whether it holds a condition on a tool
			d.Start = hook.WithSession
		}
		if api := llmrules.API(row.Op); !d.Bundled || api == llmrules.Anthropic || api == llmrules.OpenAI || row.Op == llmrules.OpReply {
			continue
		}
		if err := llmrules.CheckModelRow(row); err != nil {
			return fmt.Errorf("%s cannot hold the row %q: %w", d.Door.Name, row, err)
		}
		limited = true
	}
	sites := d.appSites()
	around := slices.DeleteFunc(slices.Clone(modelHosts), func(host string) bool {
		return !slices.ContainsFunc(sites, func(row policy.Row) bool {
			site, err := netsite.Of(row)
			suffix, wildcard := strings.CutPrefix(site.Host, "*")
			return err == nil && site.Port == 443 && (site.Host == host || wildcard && strings.HasSuffix(host, suffix))
		})
	})
	if limited && len(around) > 0 {
		d.bypass = "the app can call a model at " + strings.Join(around, ", ") + " around the llm door, whose rows and count of tokens do not cover those calls"
		d.Warnings = []string{d.bypass}
	}
	return nil
}

// appSites returns the app's rows in a net door on this machine. Another machine's may allow less than it is asked for.
func (d *door) appSites() (rows []policy.Row) {
	for _, p := range d.session.Mechanisms.Processes[1:] {
		if p.Door.Vocabulary() == d.session.Level1.Vocabularies().SitesDoor() && !p.Door.IsRemote() {
			rows = append(rows, p.Door.Rows...)
		}
	}
	return slices.DeleteFunc(rows, func(r policy.Row) bool { return r.Subject != "" && r.Subject != policy.RoleApp })
}

func (d *door) Hold(_ policy.Row, usual policy.Hold) policy.Hold {
	if d.bypass == "" {
		return usual
	}
	return policy.Hold{HeldBy: d.Door.Name, Barrier: policy.Setting, Note: d.bypass}
}

func (*door) Uncovered(row policy.Row) string {
	if row.Op == llmrules.OpUse || row.Op == llmrules.OpTools {
		return "what an allowed tool goes on to call, as a shell or Codex's exec does, and the arguments of tools that run at the provider"
	}
	return "what a prompt contains, and tools that run at the provider"
}

func (d *door) Configure() (startup.Extra, []*os.File, error) {
	key, err := placeholderKey(d.session.State)
	if err != nil {
		return nil, nil, err
	}
	extra, err := startup.NewExtra(Config{Model{Key: key, Sites: d.appSites()}})
	return extra, nil, err
}
