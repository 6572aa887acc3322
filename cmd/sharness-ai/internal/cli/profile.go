package cli

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

func (a app) profile() *cobra.Command {
	var words sentenceFlags
	blanks := wordsOfProfile(&words, a.doors)
	cmd := &cobra.Command{
		Use:   "profile [NAME|FILE] [flags] [-- COMMAND [ARG...]]",
		Short: "List the profiles, show one, or fill its blanks",
		Long: "With a flag that fills a blank, or --id, profile writes a level-4 document to standard output.\n" +
			"With a command, the document also has what that command needs of this host; nothing is run.",
		Example: "  sharness-ai profile web-fetch\n" +
			"  sharness-ai profile coding-agent --id claude --sites @npm > policy.json\n" +
			"  sharness-ai profile ./acme.yaml --workspace ~/inbox -- acme-convert > policy.json",
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash == 0 || len(args) > 1) {
				return errors.New("name one profile, and then any command after --")
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return completeProfile(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			filling := len(args) > 1
			blanks.VisitAll(func(flag *pflag.Flag) { filling = filling || flag.Changed })
			if len(args) == 0 && filling || len(args) > 0 && args[0] == "" {
				return frontend.Usagef("name the profile")
			} else if len(args) == 0 {
				return listProfiles(cmd)
			}
			host, err := a.host()
			if err != nil {
				return err
			}
			words.profile.name = args[0]
			name, with, err := words.profile.load(&words.files, host)
			if err != nil {
				return err
			}
			p, err := l4.ProfileOf(&policy.Role{Profile: name, With: with})
			if e, ok := errors.AsType[*policy.Error](err); ok && with == nil {
				return errors.New(e.Reason)
			} else if err != nil {
				return words.restate(with, err)
			}
			if !filling {
				return showProfile(cmd, a.doors, p)
			}
			return words.fill(cmd.OutOrStdout(), host, name, args[1:])
		},
	}
	cmd.Flags().AddFlagSet(blanks)
	return frontend.WithFormat(cmd)
}

// wordsOfProfile returns the flags of contain under level 4's names.
func wordsOfProfile(words *sentenceFlags, doors frontend.Doors) *pflag.FlagSet {
	all, own := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	words.register(all, doors)
	all.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "profile" && flag.Name != "agent" {
			own.AddFlag(flag)
		}
	})
	own.StringVar(&words.agent, "id", "", "the document's `ID`, which picks an agent's preset (default: the command's name, or the profile's)")
	return own
}

// fill writes the level-4 document, once it has compiled.
func (f *sentenceFlags) fill(w io.Writer, host launcher.Host, name string, command []string) error {
	if len(command) > 0 {
		c, _, err := f.compile(new(loadFlags), host, command[0], command[1:]...)
		if err != nil {
			return err
		}
		return frontend.WriteJSON(w, jsontext.Value(c[1].Canonical()))
	}
	// The document may be for another host, so its folders stay as they were typed.
	workspace, output := f.workspace, f.profile.output
	f.workspace, f.profile.output = "/", ""
	intent, err := f.intent(host, name)
	if err != nil {
		return err
	}
	role, err := l5.Compile(intent)
	if err != nil {
		return err
	}
	role.Blanks.Workspace, role.Blanks.Output = portable(host.Paths, workspace), portable(host.Paths, output)
	c, err := compileBody(host.Doors, role)
	if err != nil {
		return f.restate(role.With, err)
	}
	return frontend.WriteJSON(w, jsontext.Value(c[0].Canonical()))
}

// portable returns a typed path as a document spells it, relative if it
// lies beneath the working directory.
func portable(paths hostpath.Resolver, typed string) string {
	switch clean := filepath.ToSlash(filepath.Clean(typed)); {
	case typed == "":
		return ""
	case clean == ".", clean[0] == '/', policy.Within(typed, "~") && policy.Within(clean, "~"):
		return clean
	case policy.Within(clean, ".."):
		return absolute(paths, typed)
	default:
		return "./" + clean
	}
}
