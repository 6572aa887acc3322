package cli

import (
	"os"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/discover"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (a app) contain() *cobra.Command {
	var flags launchFlags
	var words sentenceFlags
	cmd := &cobra.Command{
		Use:   "contain [flags] -- COMMAND [ARG...]",
		Short: "Run a command held to one workspace and a list of sites",
		Example: "  sharness-ai contain --sites github.com -- claude\n" +
			"  sharness-ai contain --sites @npm --publish 3000 --hide .env -- npm run dev",
		RunE: a.onHost(func(_ *cobra.Command, command []string, host launcher.Host) error {
			words.review = words.review || flags.guard.Resume != ""
			words.mayAsk, flags.guard.UnguardedGit = !words.printOnly, words.unguardedGit
			c, found, err := words.compile(&flags.loader, host, command[0], command[1:]...)
			if err != nil {
				return err
			}
			if words.printOnly {
				if len(flags.loader.layers)+len(flags.loader.compilers) > 0 {
					say.Line(os.Stderr, "warning: a level-5 document has no layers or compilers; give those to run or explain")
				}
				return frontend.WriteJSON(os.Stdout, jsontext.Value(c[0].Canonical()))
			}
			if err := found.Remember(host.State); err != nil {
				return launcher.StateError(err)
			}
			host.HomeOf, flags.readOnlyTop = words.homeOf, found.ReadOnlyTop
			return flags.launch(launcher.Launch{Host: host, Chain: c, Command: command, Streams: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Inputs: words.files})
		}),
	}
	flags.register(cmd, a.doors)
	words.register(cmd.Flags(), a.doors)
	cmd.Flags().StringVar(&flags.learn, "learn", "", "add the paths and sites that the run is refused to this `FILE`, for you to read")
	cmd.Flags().BoolVar(&words.printOnly, "print", false, "write the level-5 document to standard output, and run nothing")
	cmd.MarkFlagsMutuallyExclusive("learn", "print")
	return cmd
}

// compile turns the flags, and what the host says that program needs, into a chain under the loader's layers and compilers.
func (f *sentenceFlags) compile(loader *loadFlags, host launcher.Host, program string, args ...string) (chain.Chain, *discover.Found, error) {
	intent, err := f.chooseWorkspace(host, program, args...)
	if err != nil {
		return nil, nil, err
	}
	found, err := discover.Complete(intent, host, program, args...)
	if err != nil {
		return nil, nil, err
	}
	for i := 0; f.unguardedGit && i < len(intent.With); i++ {
		if intent.With[i].Notes == discover.RepositoryNotes {
			intent.With[i].Files.Git = nil
		}
	}
	sayAll(os.Stderr, "warning: ", found.Warnings)
	doc, err := policy.New(intent, host.Doors...)
	if err != nil {
		return nil, nil, f.restate(intent.With, err)
	}
	c, err := loader.under(host, func(o chain.Options) (chain.Chain, error) { return o.Compile(doc) })
	return c, found, f.restate(intent.With, err)
}
