package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/edit"
	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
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
	switch value, _ := pflag.UnquoteUsage(f); {
	case strings.Contains(f.Value.Type(), "|"):
		return oneOf(strings.Split(f.Value.Type(), "|"))
	case f.Name == "profile" && cmd.Parent().Name() == bashrules.Name:
		return oneOf([]string{bashrules.ProfileAnalyse, bashrules.ProfileBuild, bashrules.ProfileAdmin})
	case f.Name == "profile":
		return completeProfile
	case f.Name == "target":
		return oneOf(a.targetNames("sharness." + cmd.Parent().Name() + "."))
	case f.Name == "policy", f.Name == "layer":
		return policyFiles()
	case f.Name == "model":
		return oneOf([]string{llmrules.ModelTwin, llmrules.ModelNone})
	case f.Name == "home":
		return oneOf([]string{policy.HomeTemporary})
	case value == "SITES":
		return siteCompletion
	case value == "LEVEL":
		return oneOf([]string{"5", "4", "3", "2", "1"})
	case value == "SESSION":
		return oneOf(a.sessionNames())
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
		return oneOf(a.sessionNames())
	case takes == "[NODE]":
		return oneOf(a.targetNames("sharness."))
	case strings.Contains(takes, "FILE"), strings.Contains(takes, "COMMAND"), strings.Contains(takes, "PATH"):
		return anyFile()
	}
	return cobra.NoFileCompletions
}

func oneOf(choices []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(choices), func(c string) bool { return !strings.HasPrefix(c, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func anyFile() cobra.CompletionFunc {
	return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
}

func policyFiles() cobra.CompletionFunc {
	return cobra.FixedCompletions([]string{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
}

// siteCompletion offers the groups, after the last comma.
func siteCompletion(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var groups []string
	for _, name := range netrules.Groups() {
		groups = append(groups, typed[:strings.LastIndexByte(typed, ',')+1]+"@"+name)
	}
	return oneOf(groups)(cmd, args, typed)
}

// keyCompletion offers the keys of the file that is being edited.
func (a app) keyCompletion(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var keys []string
	if doc, err := policy.ReadFile(strings.Join(args, ""), a.vocabularies()...); err == nil {
		for _, key := range edit.Keys(doc) {
			if keys = append(keys, key+"="); typed != "" {
				keys = append(keys, key[strings.LastIndexByte(key, '.')+1:]+"=")
			}
		}
	}
	slices.Sort(keys)
	keys, directive := oneOf(slices.Compact(keys))(cmd, args, typed)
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
	return oneOf(names)(cmd, args, typed)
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
