package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

// subjectFlags name the policy that a report is about: a file, or the flags of contain.
type subjectFlags struct {
	file     string
	words    sentenceFlags
	sentence pflag.FlagSet
	loader   loadFlags
}

func (f *subjectFlags) register(cmd *cobra.Command, doors frontend.Doors) {
	f.words.register(&f.sentence, doors)
	cmd.Flags().AddFlagSet(&f.sentence)
	f.loader.register(cmd.Flags())
	cmd.Flags().StringVar(&f.file, "policy", "", "answer for this policy `FILE`")
}

// word returns the name of one of contain's flags that was given, or "".
func (f *subjectFlags) word(except ...string) (name string) {
	f.sentence.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(except, flag.Name) {
			name = flag.Name
		}
	})
	return name
}

// given reports whether the flags say anything about a policy.
func (f *subjectFlags) given(except ...string) bool {
	return f.file != "" || f.word(except...) != "" || len(f.loader.layers)+len(f.loader.compilers)+len(f.loader.trust) > 0
}

// chain returns the file's policy, or the one that contain would make for the command.
func (f *subjectFlags) chain(a app, command ...string) (chain.Chain, error) {
	if f.file != "" {
		if name := f.word(); name != "" {
			return nil, frontend.Usagef("--%s does not go with --policy", name)
		} else if len(command) > 0 {
			return nil, frontend.Usagef("a command does not go with --policy")
		}
		return f.loader.load(a, f.file)
	}
	host, err := a.host()
	if err != nil {
		return nil, err
	}
	if len(command) == 0 {
		command = []string{cmp.Or(f.words.agent, "sh")}
	}
	c, _, err := f.words.compile(&f.loader, host, command[0], command[1:]...)
	return c, err
}
