package kmscli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	kmshost "github.com/sharness-ai/sharness-go/packages/kms/host"
)

const sessionUsage = "a running `SESSION`, by name or folder"

func verbs(usual frontend.Verbs) []*cobra.Command {
	serve := usual.Serve
	serve.Use, serve.RunE = "serve", usual.Forward
	_, _ = serve.Flags().MarkHidden("target"), serve.Flags().MarkHidden("root") // the kms has neither
	return []*cobra.Command{initVerb(), publicVerb(), statusVerb(), sealVerb(), putVerb(), destroyVerb(), serve, usual.Hello, usual.Call}
}

// printHostKey prints the key that get finds, given the state folder.
func printHostKey(cmd *cobra.Command, get func(state string) (envelope.PublicKey, error)) error {
	state, err := audit.StateDir()
	if err != nil {
		return err
	}
	key, err := get(state)
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), key)
	}
	return err
}

// order sends an order to a session's kms.
func order(ctx context.Context, session string, o kmsclient.Order) (kmsclient.Outcome, error) {
	if session == "" {
		return kmsclient.Outcome{}, frontend.Usagef("name a session; `sharness-ai kms status` lists them")
	}
	log, err := frontend.FindLog(session)
	if err != nil {
		return kmsclient.Outcome{}, err
	}
	return o.Send(ctx, filepath.Dir(log))
}

func initVerb() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Make this host's key for envelopes, unless it has one, and print its public half", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return printHostKey(cmd, kmshost.InitHostKey) },
	}
}

func publicVerb() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use: "public", Short: "Print the key to seal to: this host's, or a running session's", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("session") {
				return printHostKey(cmd, kmshost.HostKey)
			}
			key, err := sessionKey(cmd.Context(), session)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), key)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&session, "session", "", sessionUsage)
	return cmd
}

func sessionKey(ctx context.Context, session string) (envelope.PublicKey, error) {
	out, err := order(ctx, session, kmsclient.Order{Op: kmsclient.OpPublic})
	if err == nil && out.Status.Key == "" {
		err = errors.New("the kms of that session has been destroyed")
	}
	return out.Status.Key, err
}

func statusVerb() *cobra.Command {
	type running struct {
		Session string `json:"session"`
		kmsclient.Status
	}
	return frontend.WithFormat(&cobra.Command{
		Use: "status", Short: "List the running sessions that have a kms, and the names of their secrets", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logs, err := frontend.SessionLogs()
			var all []running
			table := [][]string{{"SESSION", "MEMORY", "BETWEEN CALLS", "SECRETS"}}
			for _, log := range logs {
				ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Second) // a suspended session never answers
				out, failure := kmsclient.Order{Op: kmsclient.OpPublic}.Send(ctx, filepath.Dir(log))
				name := filepath.Base(filepath.Dir(log))
				cancel()
				if failure == nil {
					between := map[bool]string{true: "frozen", false: "running"}[out.Status.Frozen]
					all, table = append(all, running{name, out.Status}), append(table, []string{name, string(out.Status.Memory), between, strings.Join(out.Status.Secrets, ", ")})
				} else if !errors.Is(failure, kmsclient.ErrNoKMS) {
					err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
				}
			}
			if all == nil {
				table = [][]string{{"no running session has a kms"}}
			}
			return errors.Join(frontend.ReportTable(cmd, all, table), err)
		},
	})
}

func destroyVerb() *cobra.Command {
	var session string
	var hostKey bool
	cmd := &cobra.Command{
		Use:   "destroy --session SESSION [NAME]",
		Short: "Wipe one secret of a running session or, with no name, all and its key",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o := kmsclient.Order{Op: kmsclient.OpDestroy}
			if len(args) == 1 {
				o.Secret = args[0]
				if hostKey || checkSecretName(o.Secret) != nil {
					return frontend.Usagef("NAME must name a secret of a session")
				}
			}
			if hostKey {
				state, err := audit.StateDir()
				if err != nil {
					return err
				}
				return kmshost.DestroyHostKey(state)
			}
			_, err := order(cmd.Context(), session, o)
			return err
		},
	}
	cmd.Flags().StringVar(&session, "session", "", sessionUsage)
	cmd.Flags().BoolVar(&hostKey, "host-key", false, "remove this host's key, so that no envelope sealed to it opens")
	cmd.MarkFlagsOneRequired("session", "host-key")
	cmd.MarkFlagsMutuallyExclusive("session", "host-key")
	return cmd
}
