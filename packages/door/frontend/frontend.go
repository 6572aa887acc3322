// Package frontend is what a door brings to sharness-ai: its vocabulary, its hook, its flags and its verbs.
package frontend

import (
	"io/fs"
	"maps"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Door is one entry of the list of doors.
type Door struct {
	Vocabulary vocabulary.Vocabulary
	// Hook is nil for a door that needs nothing of the launcher but to be started.
	Hook hook.Hook
	// Summary is the help's line for the door's verb, which has the vocabulary's name.
	Summary string
	// Flags, if set, adds the door's flags to a verb that writes a sentence. It
	// returns what puts their values into that sentence.
	Flags func(*pflag.FlagSet) func(*Draft) error
	// FlagInfo says more about some of those flags, by name.
	FlagInfo map[string]FlagInfo
	// LaunchFlags adds flags that are in no document to a verb that launches. It
	// returns what makes that launch's hook, in place of Hook.
	LaunchFlags func(*pflag.FlagSet) func() (hook.Hook, error)
	// Closing returns the door's lines at the end of a session.
	Closing func(policy.Door, Spent) []string

	// Verbs returns the verbs beneath the door's, in place of the usual ones.
	Verbs func(Verbs) []*cobra.Command
	// Aliases has what the program does when it is started under another name. Errors are as under [Launches].
	Aliases map[string]func(args []string) error
	// Targets has those that cannot simply be started alone, by full name.
	Targets map[string]Target
	// Face is the plain face that `relay` shows, if the door has one.
	Face remote.PlainFace
}

// FlagInfo is what a [pflag.Flag] does not say.
type FlagInfo struct {
	// Key is the path of what the flag writes, such as "network/ask". An error about that key names the flag.
	Key string
	// Replaceable lets a second value replace the first, where it would be refused.
	Replaceable bool
	// Complete returns the values that a shell may offer.
	Complete func(typed string) []string
}

// Spent sums a session's audit log.
type Spent struct {
	Tokens int64
	// KeptBack counts the secrets that a door replaced in what it sent on.
	KeptBack int64
}

// Target is what a target needs to run alone.
type Target struct {
	// Variable must be set for `conformance` to check the target without being given its name.
	Variable string
	// Needs names what `conformance` cannot give it.
	Needs string
	// Manifest is for a target that calls other doors, so that `serve` is a launch without a command.
	// It is given the values of --policy and --root.
	Manifest func(file, root string, compile func(*policy.Nouns) (*policy.Manifest, error)) (*policy.Manifest, error)
}

// Name returns that of the door's vocabulary.
func (d Door) Name() string { return d.Vocabulary.Definition().Name }

// Doors are all that a program knows, in the order in which they are compiled.
type Doors []Door

// Vocabularies returns each door's part of the policy language.
func (all Doors) Vocabularies() (list policy.Vocabularies) {
	for _, d := range all {
		list = append(list, d.Vocabulary)
	}
	return list
}

// Hooks returns a new map of the doors' hooks, by vocabulary.
func (all Doors) Hooks() map[string]hook.Hook {
	hooks := map[string]hook.Hook{}
	for _, d := range all {
		if d.Hook != nil {
			hooks[d.Name()] = d.Hook
		}
	}
	return hooks
}

// FlagInfo returns that of all the doors' flags.
func (all Doors) FlagInfo() map[string]FlagInfo {
	info := map[string]FlagInfo{}
	for _, d := range all {
		maps.Copy(info, d.FlagInfo)
	}
	return info
}

// Draft is the level-5 document that flags are making.
type Draft struct {
	Sentence *policy.Sentence
	// Grants become the fragment that is called "flags".
	Grants *policy.Grants
	Files
}

// Files is how a flag's value becomes a path or a file's content. Errors name the flag.
type Files interface {
	// Absolute expands "~", and starts a relative path at the working directory.
	Absolute(typed string) string
	// Existing returns the real path of something that must exist.
	Existing(flag, typed string) (string, fs.FileMode, error)
	// Read reads a file that goes into the policy. The launcher checks that no app has changed it.
	Read(kind policy.InputKind, typed string) (policy.Input, error)
}

// Network returns the flags' network key, which it makes if there is none yet.
func (d *Draft) Network() *policy.Network {
	if d.Grants.Network == nil {
		d.Grants.Network = new(policy.Network)
	}
	return d.Grants.Network
}

// Budget returns the sentence's budget, which it makes if there is none yet.
func (d *Draft) Budget() *policy.Budget {
	if d.Sentence.Budget == nil {
		d.Sentence.Budget = new(policy.Budget)
	}
	return d.Sentence.Budget
}
