package kmscli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	kmshost "github.com/sharness-ai/sharness-go/packages/kms/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

type sealFlags struct {
	to, from, command string
	stdin             bool
	valid, lifetime   time.Duration
}

func sealVerb() *cobra.Command {
	var f sealFlags
	cmd := &cobra.Command{
		Use:   "seal --to KEY|SESSION NAME",
		Short: "Print a secret in an envelope for a key, or give it to a running session",
		Long:  "The value is the variable NAME's, unless a flag names another source. It is never an argument.",
		Example: "  sharness-ai kms seal --to \"$(sharness-ai kms init)\" --stdin GITHUB_TOKEN > token.envelope\n" +
			"  sharness-ai kms seal --to SESSION --command 'gh auth token' GITHUB_TOKEN",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkSecretName(args[0]); err != nil {
				return frontend.Usagef("%w", err)
			} else if f.valid < time.Second || f.lifetime != 0 && f.lifetime < time.Second {
				return frontend.Usagef("--valid and --lifetime must be a second or more")
			}
			key, toKey := envelope.PublicKey(f.to), strings.HasPrefix(f.to, envelope.KeyPrefix)
			if toKey {
				err = key.Check()
			} else {
				key, err = sessionKey(cmd.Context(), f.to)
			}
			if err != nil {
				return fmt.Errorf("--to: %w", err)
			}
			e, err := f.seal(cmd.Context(), args[0], key)
			if err != nil {
				return err
			} else if toKey {
				return frontend.WriteJSON(cmd.OutOrStdout(), e)
			}
			_, err = order(cmd.Context(), f.to, kmsclient.Order{Op: kmsclient.OpInit, Envelope: e})
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "a public `KEY`, or a running session's name or folder")
	flags.StringVar(&f.command, "command", "", "take the value from what this shell `COMMAND` prints")
	flags.BoolVar(&f.stdin, "stdin", false, "take the value from standard input; a terminal does not echo it")
	flags.StringVar(&f.from, "from", "", "have the kms of this `SESSION` seal it, if a seal_to row allows that")
	flags.DurationVar(&f.valid, "valid", time.Hour, "the envelope opens, once, within this `TIME`")
	flags.DurationVar(&f.lifetime, "lifetime", 0, "the kms stops giving the secret out after this `TIME` from now")
	_ = cmd.MarkFlagRequired("to") // fails only for a flag that does not exist
	cmd.MarkFlagsMutuallyExclusive("command", "stdin", "from")
	cmd.MarkFlagsMutuallyExclusive("from", "valid")
	cmd.MarkFlagsMutuallyExclusive("from", "lifetime")
	return cmd
}

func (f *sealFlags) seal(ctx context.Context, name string, to envelope.PublicKey) (envelope.Envelope, error) {
	if f.from != "" {
		out, err := order(ctx, f.from, kmsclient.Order{Op: policy.OpSealTo, Secret: name, To: to})
		return out.Envelope, err
	}
	value, err := f.value(name)
	defer clear(value)
	if err != nil {
		return envelope.Envelope{}, fmt.Errorf("the secret %s is missing: %w", name, err)
	}
	h := envelope.Header{To: to, Secret: name, Expires: time.Now().Add(f.valid).Unix()}
	if f.lifetime > 0 {
		h.Until = time.Now().Add(f.lifetime).Unix()
	}
	return envelope.Seal(h, value)
}

func (f *sealFlags) value(name string) ([]byte, error) {
	switch stdin := int(os.Stdin.Fd()); {
	case f.command != "":
		return kmshost.FromCommand(f.command, os.Environ())
	case f.stdin && term.IsTerminal(stdin):
		fmt.Fprintf(os.Stderr, "%s: ", name)
		defer fmt.Fprintln(os.Stderr)
		return term.ReadPassword(stdin)
	case f.stdin:
		return kmshost.FromReader(os.Stdin)
	case os.Getenv(name) == "":
		return nil, errors.New("its variable is unset or empty, and neither --stdin nor --command is given")
	}
	return []byte(os.Getenv(name)), nil
}

func putVerb() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use:   "put --session SESSION [FILE]",
		Short: "Give a running session an envelope that is sealed to its key",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			file := os.Stdin
			if len(args) == 1 && args[0] != "-" {
				if file, err = os.Open(args[0]); err != nil {
					return err
				}
				defer file.Close()
			}
			e, err := envelope.Read(file)
			if err == nil {
				_, err = order(cmd.Context(), session, kmsclient.Order{Op: kmsclient.OpInit, Envelope: e})
			}
			return err
		},
	}
	cmd.Flags().StringVar(&session, "session", "", sessionUsage)
	return cmd
}
