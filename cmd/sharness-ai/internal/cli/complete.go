package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/edit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// addCompletions runs only when a shell asks, so that no launch pays for it. It goes
// by what the help calls a value, which gives a new verb's flags their completions.
func (a app) addCompletions(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Value.Type() != "bool" {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, a.flagCompletion(cmd, f)) // fails if the verb has its own
		}
	})
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = a.argumentCompletion(cmd)
	}
	for _, verb := range cmd.Commands() {
		a.addCompletions(verb)
	}
}

func (a app) flagCompletion(cmd *cobra.Command, f *pflag.Flag) cobra.CompletionFunc {
	ofDoor := a.doors.FlagInfo()[f.Name].Complete
	switch value, _ := pflag.UnquoteUsage(f); {
	case strings.Contains(f.Value.Type(), "|"):
		return frontend.OneOf(strings.Split(f.Value.Type(), "|")...)
	case ofDoor != nil:
		return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return frontend.OneOf(ofDoor(typed)...)(cmd, args, typed)
		}
	case f.Name == "profile":
		return completeProfile
	case f.Name == "target":
		return frontend.OneOf(a.targetNames("sharness." + cmd.Parent().Name() + ".")...)
	case f.Name == "policy", f.Name == "layer":
		return policyFiles()
	case f.Name == "home":
		return frontend.OneOf(policy.HomeTemporary)
	case value == "LEVEL":
		return frontend.OneOf("5", "4", "3", "2", "1")
	case value == "SESSION":
		return frontend.OneOf(a.sessionNames()...)
	case cmd.Name() == "edit" && strings.HasPrefix(value, "KEY"):
		return a.keyCompletion
	case value == "FOLDER", value == "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case value == "FILE", value == "PATH", value == "GLOB":
		return anyFile()
	}
	return cobra.NoFileCompletions
}

func (a app) argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	_, takes, _ := strings.Cut(cmd.Use, " ")
	switch {
	case cmd.Name() == "help":
		return verbCompletion
	case strings.HasPrefix(takes, "FILE"), cmd.Name() == "diff":
		return policyFiles()
	case takes == "[SESSION]":
		return frontend.OneOf(a.sessionNames()...)
	case takes == "[NODE]":
		return frontend.OneOf(a.targetNames("sharness.")...)
	case strings.Contains(takes, "FILE"), strings.Contains(takes, "COMMAND"), strings.Contains(takes, "PATH"):
		return anyFile()
	}
	return cobra.NoFileCompletions
}

func anyFile() cobra.CompletionFunc {
	return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
}

func policyFiles() cobra.CompletionFunc {
	return cobra.FixedCompletions([]string{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
}

// keyCompletion offers the keys of the file that is being edited.
func (a app) keyCompletion(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var keys []string
	if doc, err := policy.ReadFile(strings.Join(args, ""), a.vocabularies()...); err == nil {
		for _, key := range edit.Keys(doc) {
			keys = append(keys, key+"=")
			if typed != "" {
				keys = append(keys, key[strings.LastIndexByte(key, '.')+1:]+"=")
			}
		}
	}
	slices.Sort(keys)
	keys, directive := frontend.OneOf(slices.Compact(keys)...)(cmd, args, typed)
	return keys, directive | cobra.ShellCompDirectiveNoSpace
}

func verbCompletion(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if parent, rest, err := cmd.Root().Find(args); err == nil && len(rest) == 0 {
		for _, verb := range parent.Commands() {
			if verb.IsAvailableCommand() {
				names = append(names, cobra.CompletionWithDesc(verb.Name(), verb.Short))
			}
		}
	}
	return frontend.OneOf(names...)(cmd, args, typed)
}

// targetNames returns the installed targets with a prefix, without it.
func (a app) targetNames(prefix string) (names []string) {
	installed, _ := a.finder().Installed("") // a fault offers nothing
	for _, node := range installed {
		if name, ok := strings.CutPrefix(node.Name, prefix); ok {
			names = append(names, name)
		}
	}
	return names
}

func (a app) sessionNames() (names []string) {
	host, err := a.host()
	if err != nil {
		return nil
	}
	sessions, _ := os.ReadDir(host.State.Session("")) // there may be none yet
	for _, session := range sessions {
		if name := session.Name(); say.Word(name) == name {
			names = append(names, name)
		}
	}
	return names
}
