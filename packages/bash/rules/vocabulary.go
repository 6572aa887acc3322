// Package bashrules is the bash door's part of the policy language: the key "commands",
// the rows and sandboxes that it becomes, and how layers narrow those. It is pure.
package bashrules

import (
	"embed"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

//go:embed *.json
var data embed.FS

// Name is the vocabulary's.
const Name = "bash"

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition implements [vocabulary.Vocabulary].
func (Vocabulary) Definition() *policy.Definition { return &definition }

var _ interface {
	narrow.Narrower
	narrow.Finisher
	vocabulary.Filler
	policy.Completer
} = Vocabulary{}

// CommandsKey gives the app the door.
var CommandsKey = policy.Field[*Commands]{Place: policy.InGrants, Name: "commands", Check: checkCommands}

var definition = policy.Definition{Name: Name, Data: data, RunsCommands: true, Keys: []policy.Key{CommandsKey.Key()}}

// Conditions implements [vocabulary.Vocabulary].
func (Vocabulary) Conditions(op policy.Op) []string {
	verdicts := []string{"never", "approval", "approval_seconds"}
	return map[policy.Op][]string{OpRun: append(verdicts, "count", "max_bytes"), OpArgs: verdicts}[op]
}

// Exclusive reports whether the grants are for the door's commands alone.
func Exclusive(g policy.Grants) bool {
	w := CommandsKey.Get(g.Keys)
	return w != nil && w.Exclusive
}

// Fill keeps a preset's hosts and variables the app's, where the grants are the commands'.
func (Vocabulary) Fill(f *vocabulary.Filling) error {
	if Exclusive(*f.Grants) {
		f.GiveApp = func(env, sites []string) {
			w := CommandsKey.Get(f.Grants.Keys)
			w.App.Env, w.App.Sites = policy.Extend(w.App.Env, env), policy.Extend(w.App.Sites, sites)
			CommandsKey.Set(&f.Grants.Keys, w)
		}
	}
	return nil
}

// Meaning implements [vocabulary.Filler].
func (Vocabulary) Meaning(p *policy.Profile, blank string) string {
	if blank == "workspace" && p.Workspace.Write && Exclusive(p.Grants) {
		return "read, and written only by commands"
	}
	return ""
}

// Complete lends commands without a profile the least one.
func (Vocabulary) Complete(g *policy.Grants) (lent policy.Op) {
	w := CommandsKey.Get(g.Keys)
	if w == nil || w.Profiles != nil {
		return ""
	}
	w.Profiles, w.Exclusive = []string{ProfileAnalyse}, w.App.Exec != nil || w.App.Sites != nil
	CommandsKey.Set(&g.Keys, w)
	return OpRun
}
