package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

// verbHelp is a verb's help, for programs.
type verbHelp struct {
	Name        string     `json:"name"`
	Usage       string     `json:"usage"`
	Summary     string     `json:"summary"`
	Description string     `json:"description,omitzero"`
	Examples    []string   `json:"examples"`
	Flags       []flagHelp `json:"flags"`
	Verbs       []verbHelp `json:"verbs"`
}

type flagHelp struct {
	Name  string `json:"name"`
	Short string `json:"short,omitzero"`
	// Value names what the flag takes. A switch has none.
	Value      string `json:"value,omitzero"`
	Default    string `json:"default,omitzero"`
	Repeatable bool   `json:"repeatable"`
	Required   bool   `json:"required"`
	Usage      string `json:"usage"`
}

func help() *cobra.Command {
	return frontend.WithFormat(&cobra.Command{
		Use:   "help [VERB...]",
		Short: "Describe a verb and its flags; as JSON, with every verb beneath it",
		RunE: func(cmd *cobra.Command, args []string) error {
			verb, rest, err := cmd.Root().Find(args)
			if err != nil {
				return frontend.Usagef("%w", err)
			} else if len(rest) > 0 {
				return frontend.Usagef("%s has no verb %q", verb.CommandPath(), rest[0])
			} else if frontend.IsJSON(cmd) {
				return frontend.WriteJSON(cmd.OutOrStdout(), helpOf(verb))
			}
			verb.InitDefaultHelpFlag()
			verb.InitDefaultVersionFlag()
			return verb.Help()
		},
	})
}

func helpOf(cmd *cobra.Command) verbHelp {
	h := verbHelp{Name: cmd.Name(), Usage: cmd.UseLine(), Summary: cmd.Short, Description: cmd.Long}
	for line := range strings.Lines(cmd.Example) {
		h.Examples = append(h.Examples, strings.TrimSpace(line))
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" {
			return
		}
		flag := flagHelp{Name: f.Name, Short: f.Shorthand, Required: f.Annotations[cobra.BashCompOneRequiredFlag] != nil}
		_, flag.Repeatable = f.Value.(pflag.SliceValue)
		flag.Value, flag.Usage = pflag.UnquoteUsage(f)
		if f.Value.Type() == "bool" {
			flag.Value = ""
		}
		if !slices.Contains([]string{"false", "0", "0s", "[]"}, f.DefValue) {
			flag.Default = f.DefValue
		}
		h.Flags = append(h.Flags, flag)
	})
	for _, verb := range cmd.Commands() {
		if !verb.Hidden {
			h.Verbs = append(h.Verbs, helpOf(verb))
		}
	}
	return h
}
