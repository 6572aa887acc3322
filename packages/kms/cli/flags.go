package kmscli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	kmshost "github.com/sharness-ai/sharness-go/packages/kms/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func flags(set *pflag.FlagSet) func(*frontend.Draft) error {
	entries := set.StringSlice("secrets", nil, "secrets that the app can use but not read: `NAME[@SITE]`")
	return func(d *frontend.Draft) error {
		for _, entry := range *entries {
			name, _, _ := strings.Cut(entry, "@")
			if err := checkSecretName(name); err != nil {
				return fmt.Errorf("--secrets: %w", err)
			}
		}
		d.Sentence.Secrets = *entries
		return nil
	}
}

// launchFlags say where a launch's secrets come from. They are in no document, so
// that a policy can never make SHarness run a command outside the sandbox.
func launchFlags(set *pflag.FlagSet) func() (hook.Hook, error) {
	commands := set.StringArray("secret-command", nil, "take a secret from what a shell command prints: `NAME=COMMAND`")
	envelopes := set.StringArray("secret-envelope", nil, "take a secret from this `FILE`, made by kms seal")
	return func() (hook.Hook, error) {
		s := kmshost.Sources{Commands: map[string]string{}, Envelopes: *envelopes}
		for _, entry := range *commands {
			name, command, _ := strings.Cut(entry, "=")
			if checkSecretName(name) != nil || strings.TrimSpace(command) == "" {
				return nil, errors.New("--secret-command must be NAME=COMMAND")
			} else if _, twice := s.Commands[name]; twice {
				return nil, fmt.Errorf("the secret %s has two sources", name)
			}
			s.Commands[name] = command
		}
		return kmshost.Hook{Sources: s}, nil
	}
}

// checkSecretName also refuses a token that could pass for a name, as the shell
// makes of `--secrets $GITHUB_TOKEN`. It would be written into the document.
func checkSecretName(name string) error {
	if secrets.Mask(name) != name {
		return errors.New("that looks like a secret's value; give its name, without the $")
	}
	return policy.CheckSecretName(name)
}
