// Package kmshost is the kms's part of a launch. It gathers the secrets from the caller's
// variables, commands and envelopes, keeps them from the app, seals them to the
// session's kms, and then passes on the person's orders.
package kmshost

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// feedTimeout is generous, because a loaded machine must not look like a broken kms.
const feedTimeout = 30 * time.Second

// Hook is the kms's.
type Hook struct{ Sources Sources }

// Attach implements [hook.Hook].
func (h Hook) Attach(s *hook.Session, n *hook.Node) hook.Door {
	return &door{Node: n, session: s, sources: h.Sources}
}

// CheckAbsent refuses a source in a launch that has no secret.
func (h Hook) CheckAbsent(s *hook.Session) error {
	_, err := h.Sources.gather(nil, nil, s.State)
	return err
}

type door struct {
	*hook.Node
	session *hook.Session
	sources Sources
	// hold is that of every row, unless the kms is remote.
	hold policy.Hold
	// secrets is set by Gather. Their values are wiped once the kms has them.
	secrets secrets
}

func (d *door) Bind() error {
	d.Start, d.Frozen, d.hold = hook.First, true, d.holdAll()
	return nil
}

// names returns the secrets that the rows name, sorted.
func (d *door) names() (names []string) {
	for _, row := range d.Door.Rows {
		name, _ := row.SecretName() // the document's check has seen to it
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// swapped reports whether a site's row swaps the secret, so that the app has a use for its stand-in.
func (d *door) swapped(name string) bool {
	return slices.ContainsFunc(d.session.Mechanisms.Processes[1:], func(p policy.Confinement) bool {
		return slices.ContainsFunc(p.Door.Rows, func(r policy.Row) bool {
			return r.Where != nil && r.Where.Secret == name && (r.Op == netsite.OpTLS || r.Op == netsite.OpHTTP)
		})
	})
}

func (d *door) Gather() (ranProgram bool, _ error) {
	return len(d.sources.Commands) > 0, d.gather()
}

func (d *door) gather() (err error) {
	s := d.session
	if d.Door.IsRemote() {
		d.secrets, err = d.sources.gatherRemote(d.names(), s.Env, s.Mechanisms.Manifest)
	} else {
		d.secrets, err = d.sources.gather(d.names(), d.trustedEnv(), s.State)
	}
	if missing, ok := errors.AsType[missingError](err); ok {
		return &policy.Refusal{Err: err, Hint: fmt.Sprintf("export %s, or give --secret-command %[1]s=COMMAND or --secret-envelope FILE", missing.Name)}
	} else if err != nil {
		return err
	}
	for _, held := range d.secrets {
		if d.swapped(held.Name) && !held.fitsHeader() {
			return fmt.Errorf("the secret %s has a line break or another control character, so it cannot go in a header", held.Name)
		}
	}
	if name := d.secrets.within([]byte(strings.Join(s.Command, "\x00"))); name != "" {
		return &policy.Refusal{
			Err:  fmt.Errorf("the command's arguments hold the value of %s, which the app would see", name),
			Hint: "let a shell inside expand the variable: -- sh -c '... $" + name + "'",
		}
	}
	if name := d.secrets.within(s.Level1.Canonical()); name != "" {
		return fmt.Errorf("the policy holds the value of %s; take it out, as from an --env NAME=VALUE", name)
	}
	return s.FindSecret(d.secrets.within)
}

// trustedEnv is the caller's environment, without the folders of PATH in which an
// app could have put a program of a password manager's name.
func (d *door) trustedEnv() []string {
	s := d.session
	if len(d.sources.Commands) == 0 {
		return s.Env
	}
	folders := slices.DeleteFunc(filepath.SplitList(s.Getenv("PATH")), func(dir string) bool {
		p, err := s.Paths.Resolve(dir)
		return !filepath.IsAbs(dir) || err != nil || s.Paths.Tainted(p.Real)
	})
	return append(slices.Clone(s.Env), "PATH="+strings.Join(folders, ":"))
}

// Scrub knows, without Gather, only the secrets that are in env.
func (d *door) Scrub(env []string) ([]string, error) {
	if d.secrets == nil {
		exported := slices.DeleteFunc(d.names(), func(name string) bool { return policy.EnvValue(env, name) == "" })
		found, err := Sources{}.gather(exported, env, "")
		defer found.wipe()
		return found.scrub(env), err
	}
	if d.Door.IsRemote() { // that kms has its own values
		defer d.secrets.wipe()
	}
	return d.secrets.scrub(env), nil
}

func (d *door) StandIns() map[string]string {
	standIns := map[string]string{}
	for _, held := range d.secrets {
		standIns[held.Name] = held.StandIn
	}
	return standIns
}

func (d *door) Supply(policy.Confinement, func(string) string) (env []string, _ map[string][]byte) {
	for _, held := range d.secrets {
		if d.swapped(held.Name) {
			env = append(env, held.Name+"="+held.StandIn)
		}
	}
	return env, nil
}

// Open gives the kms the secrets, each sealed to its key, and starts to take the person's orders.
func (d *door) Open(ctx context.Context, edge *wire.Client, frozen bool) (stop func(), _ error) {
	defer d.secrets.wipe()
	feeding, cancel := context.WithTimeout(ctx, feedTimeout)
	defer cancel()
	kms := kmsclient.Client{Client: keys.NewClient(edge, policy.RoleLauncher, d.session.Mechanisms.Manifest)}
	status, err := kms.Public(feeding)
	if err != nil {
		return nil, err
	}
	for _, held := range d.secrets {
		sealed, err := held.seal(status.Key, d.session.State)
		if err != nil {
			return nil, &policy.Refusal{Err: err}
		}
		if _, err := kms.Init(feeding, sealed); err != nil {
			return nil, &policy.Refusal{Err: fmt.Errorf("the kms does not take %s: %w", held.Name, err)}
		}
	}
	return kms.Control(ctx, d.session.Dir, frozen)
}

func (d *door) Close() { d.secrets.wipe() }
