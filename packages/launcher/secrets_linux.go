package launcher

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/launcher/secret"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// secretNames returns the secrets that the kms's rows name, sorted.
func secretNames(m *policy.Mechanisms) (names []string) {
	for _, p := range m.Processes {
		if p.Role != policy.RoleKMS {
			continue
		}
		for _, row := range p.Door.Rows {
			name, _ := row.SecretName() // the document's check has seen to it
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// swapped reports whether a site's row swaps the secret, so that the app has a
// use for its stand-in.
func swapped(m *policy.Mechanisms, name string) bool {
	return slices.ContainsFunc(m.Processes[1:], func(p policy.Confinement) bool {
		return slices.ContainsFunc(p.Door.Rows, func(r policy.Row) bool {
			return r.Where != nil && r.Where.Secret == name && (r.Op == policy.OpTLS || r.Op == policy.OpHTTP)
		})
	})
}

// takeSecrets gathers the launch's secrets, takes them out of the environment that
// the sandboxes draw on, and binds the chain to what is left.
func (s *session) takeSecrets() (err error) {
	names := secretNames(s.mechanisms)
	if names == nil && s.Secrets.Empty() {
		return nil
	}
	if remoteKMS(s.mechanisms) {
		s.secrets, err = s.Secrets.Elsewhere(names, s.Host.Env, s.mechanisms.Manifest)
		defer s.secrets.Wipe()
	} else {
		s.secrets, err = s.Secrets.Gather(names, s.trustedEnv(), s.Host.State)
	}
	if missing, ok := errors.AsType[secret.MissingError](err); ok {
		return &Error{Exit: ExitRefused, Err: err, Hint: fmt.Sprintf("export %s, or give --secret-command %[1]s=COMMAND or --secret-envelope FILE", missing.Name)}
	} else if err != nil {
		return err
	}
	for _, held := range s.secrets {
		if swapped(s.mechanisms, held.Name) && !held.FitsHeader() {
			return fmt.Errorf("the secret %s has a line break or another control character, so it cannot go in a header", held.Name)
		}
	}
	if name := s.secrets.Within([]byte(strings.Join(s.Command, "\x00"))); name != "" {
		return &Error{
			Exit: ExitRefused, Err: fmt.Errorf("the command's arguments hold the value of %s, which the app would see", name),
			Hint: "let a shell inside expand the variable: -- sh -c '... $" + name + "'",
		}
	}
	if name := s.secrets.Within(s.Chain[len(s.Chain)-1].Canonical()); name != "" {
		return fmt.Errorf("the policy holds the value of %s; take it out, as from an --env NAME=VALUE", name)
	}
	if err := s.checkGitConfigs(); err != nil {
		return err
	}
	s.Host.Env = s.secrets.Scrub(s.Host.Env)
	report, err := bind(s.Chain, s.Host)
	if err == nil {
		s.report = report
	}
	return err
}

// trustedEnv is the caller's environment, without the folders of PATH in which an
// app could have put a program of a password manager's name.
func (s *session) trustedEnv() []string {
	if len(s.Secrets.Commands) == 0 {
		return s.Host.Env
	}
	folders := slices.DeleteFunc(filepath.SplitList(s.Host.Getenv("PATH")), func(dir string) bool {
		p, err := s.report.host.Paths.Resolve(dir)
		return !filepath.IsAbs(dir) || err != nil || s.report.host.Paths.Tainted(p.Real)
	})
	return append(slices.Clone(s.Host.Env), "PATH="+strings.Join(folders, ":"))
}

// appEnv is what the launcher adds to the app's environment.
func (s *session) appEnv() []string {
	env := []string{"SHARNESS_AI_POLICY_HASH=" + string(s.Chain[0].Hash()), "SHARNESS_AI_POLICY_ID=" + s.Chain[0].ID()}
	for _, held := range s.secrets {
		if swapped(s.mechanisms, held.Name) {
			env = append(env, held.Name+"="+held.StandIn)
		}
	}
	return env
}

// standIns returns those of the secrets that a door's rows name.
func (s *session) standIns(door policy.Door) map[string]string {
	var standIns map[string]string
	for _, held := range s.secrets {
		if slices.ContainsFunc(door.Rows, func(r policy.Row) bool { return r.Where != nil && r.Where.Secret == held.Name }) {
			if standIns == nil {
				standIns = map[string]string{}
			}
			standIns[held.Name] = held.StandIn
		}
	}
	return standIns
}
