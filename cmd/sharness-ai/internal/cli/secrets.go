package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	kmshost "github.com/sharness-ai/sharness-go/packages/kms/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// sourceFlags say where a launch's secrets come from. They are in no document, so
// that a policy can never make SHarness run a command outside the sandbox.
type sourceFlags struct{ commands, envelopes []string }

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.commands, "secret-command", nil, "take a secret from what a shell command prints: `NAME=COMMAND`")
	flags.StringArrayVar(&f.envelopes, "secret-envelope", nil, "take a secret from this `FILE`, made by kms seal")
}

func (f *sourceFlags) sources() (kmshost.Sources, error) {
	s := kmshost.Sources{Envelopes: f.envelopes}
	for _, entry := range f.commands {
		name, command, _ := strings.Cut(entry, "=")
		if checkSecretName(name) != nil || strings.TrimSpace(command) == "" {
			return s, errors.New("--secret-command must be NAME=COMMAND")
		} else if _, twice := s.Commands[name]; twice {
			return s, fmt.Errorf("the secret %s has two sources", name)
		}
		if s.Commands == nil {
			s.Commands = map[string]string{}
		}
		s.Commands[name] = command
	}
	return s, nil
}

// checkSecretName also refuses a token that could pass for a name, as the shell
// makes of `--secrets $GITHUB_TOKEN`. It would be written into the document.
func checkSecretName(name string) error {
	if secrets.Mask(name) != name {
		return errors.New("that looks like a secret's value; give its name, without the $")
	}
	return policy.CheckSecretName(name)
}

func checkSecretsFlag(entries []string) error {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "@")
		if err := checkSecretName(name); err != nil {
			return fmt.Errorf("--secrets: %w", err)
		}
	}
	return nil
}
