package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// doorVerbs are the verbs of one vocabulary. The work is done by a target's program.
type doorVerbs struct {
	nodes.Finder
	vocabulary string
	app        app
}

func (a app) door(entry frontend.Door) *cobra.Command {
	d := doorVerbs{a.finder(), entry.Name(), a}
	usual := frontend.Verbs{Serve: d.serve(), Hello: d.hello(), Call: d.call(), Forward: d.toFirstTarget}
	if entry.Verbs != nil {
		return group(d.vocabulary, entry.Summary, entry.Verbs(usual)...)
	}
	return group(d.vocabulary, entry.Summary, usual.Serve, usual.Hello, usual.Call)
}

func (d doorVerbs) serve() *cobra.Command {
	var target string
	cmd := &cobra.Command{
		Use:   "serve --target T",
		Short: "Run the door alone, and print its URL and the app's PEM files",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if target == "" {
				installed, err := d.Some(d.vocabulary)
				return cmp.Or(err, frontend.Usagef("name a target with --target: %s", nodes.Names(installed)))
			}
			node, err := d.Find(door.TargetName(d.vocabulary, target))
			if err != nil {
				return err
			}
			if t := d.app.target(node.Name); t.Manifest != nil && !cmd.Flags().Changed("config") {
				return d.app.serveLaunched(cmd, node.Role(), t)
			}
			return node.Become(forward(cmd)...)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&target, "target", "", "where the door sends, such as a twin")
	flags.String("policy", "", "the door's rows, in a JSON or YAML `FILE`")
	flags.String("root", "", "the `DIR` that resources are rooted at, or a database's file")
	flags.String("listen", "127.0.0.1:0", "an `ADDRESS` on loopback, or unix:PATH; with --config, any")
	flags.String("config", "", "serve other machines, with the identity and callers in this `FILE`")
	flags.String("session", "", "the `DIR` of the session's identities and log; one is minted if it has none")
	return cmd
}

func (d doorVerbs) call() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "call METHOD PATH [BODY | @FILE | -]",
		Short:   "Send one request to a session's door, as the app",
		Example: "  sharness-ai " + d.vocabulary + " call GET /v0/policy",
		Args:    cobra.MinimumNArgs(2),
		RunE:    d.toFirstTarget,
	}
	cmd.Flags().SetInterspersed(false) // a body may start with a dash
	cmd.Flags().String("session", "", sessionUsage)
	return cmd
}

const sessionUsage = "the session's `DIR` (default $" + wire.SessionEnv + ", which a sandbox sets)"

func (d doorVerbs) hello() *cobra.Command {
	var session, target string
	cmd := &cobra.Command{
		Use:   "hello",
		Short: "Show a session's door or, outside one, the targets that are installed",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hello, err := d.helloOf(cmd, cmp.Or(session, os.Getenv(wire.SessionEnv)), target)
			if err != nil {
				return err
			}
			table := [][]string{{"name", hello.Name}, {"accepts", string(hello.Accepts)}}
			if hello.Emits != "" {
				table = append(table, []string{"emits", string(hello.Emits)})
			}
			for _, t := range hello.Targets {
				table = append(table, []string{"target", fmt.Sprintf("%s (%s)", t.Name, t.Mode)})
			}
			return frontend.ReportTable(cmd, hello, table)
		},
	}
	cmd.Flags().StringVar(&session, "session", "", sessionUsage)
	cmd.Flags().StringVar(&target, "target", "", "ask this target's program")
	cmd.MarkFlagsMutuallyExclusive("session", "target")
	return frontend.WithFormat(cmd)
}

func (d doorVerbs) helloOf(cmd *cobra.Command, session, target string) (wire.Hello, error) {
	if target != "" {
		node, err := d.Find(door.TargetName(d.vocabulary, target))
		if err != nil {
			return wire.Hello{}, err
		}
		return node.Hello(cmd.Context())
	}
	if session == "" {
		return d.Overview(cmd.Context(), d.vocabulary)
	}
	client, err := wire.Open(session, d.vocabulary)
	if err != nil {
		return wire.Hello{}, err
	}
	defer client.Close()
	return client.Hello(cmd.Context())
}

// forward returns the verb and the flags that were given, for the node's program.
func forward(cmd *cobra.Command) []string {
	args := []string{cmd.Name()}
	cmd.Flags().Visit(func(f *pflag.Flag) { args = append(args, "--"+f.Name+"="+f.Value.String()) })
	return args
}

func (d doorVerbs) toFirstTarget(cmd *cobra.Command, args []string) error {
	installed, err := d.Some(d.vocabulary)
	if err != nil {
		return err
	}
	return installed[0].Become(append(forward(cmd), args...)...)
}

// target returns what a node's door says that it needs to run alone.
func (a app) target(node string) frontend.Target {
	for _, d := range a.doors {
		if t, ok := d.Targets[node]; ok {
			return t
		}
	}
	return frontend.Target{}
}
