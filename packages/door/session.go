package door

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// session is what a launcher would provide, for a node that serves alone.
type session struct {
	host
	dir, vocabulary string
	// fresh is a folder made for this run, which is removed if the node never serves.
	fresh, served bool
	log           *audit.Log
	approvals     *approval.Queue
}

func (d Door) openSession(f serveFlags, rows wire.DoorPolicy, hash policy.Hash, rs *remoteServer, notify func(approval.Question)) (_ *session, err error) {
	name := audit.NewSession()
	s := &session{vocabulary: d.vocabulary(), fresh: f.session == ""}
	state, _ := audit.StateDir() // without one, the session goes to a temporary folder
	if s.dir, err = sessionDir(f.session, state, name); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.close(err)
		}
	}()
	s.config = startup.Config{Role: d.role(), Manifest: hash, Policy: rows, Peers: []string{policy.RoleApp, policy.RoleLauncher}}
	if f.root != "" {
		if s.config.Root, err = realPath(f.root); err != nil {
			return nil, fmt.Errorf("the root: %w", err)
		}
		s.private = realPaths(s.dir, state, f.policy)
	}
	s.remoteServer = rs
	if rs != nil {
		s.config.Session = name
		if f.root != "" {
			s.private = append(s.private, realPaths(f.config, rs.Identity)...)
		}
	} else if s.config.Identity, s.config.Session, err = s.identify(name); err != nil {
		return nil, err
	}
	if err := audit.Rotate(filepath.Join(s.dir, audit.FileName)); err != nil {
		return nil, err
	}
	header := audit.Header{Session: s.config.Session, ID: rows.ID, Policy: hash, Command: ExecName(d.Name) + " serve"}
	if s.log, err = audit.Create(filepath.Join(s.dir, audit.FileName), header); err != nil {
		return nil, err
	}
	if s.approvals, err = approval.Open(s.dir, notify); err != nil {
		return nil, err
	}
	s.audit, s.ask = s.log.Append, func(ctx context.Context, q approval.Question) bool {
		q.Role = s.config.Role
		return s.approvals.Ask(ctx, q)
	}
	return s, nil
}

// identify returns the node's identity, minting the session if the folder has none.
func (s *session) identify(name string) (identity.PEM, string, error) {
	role := s.config.Role
	dirs := map[string]string{policy.RoleApp: s.dir}
	for _, other := range []string{role, policy.RoleLauncher} {
		dirs[other] = filepath.Join(s.dir, "roles", filepath.FromSlash(other))
	}
	if _, err := os.Stat(filepath.Join(s.dir, identity.CAFile)); errors.Is(err, fs.ErrNotExist) {
		minted, err := identity.Mint(name, s.config.Manifest, policy.RoleApp, policy.RoleLauncher, role)
		for holder, pem := range minted {
			err = errors.Join(err, pem.WriteDir(dirs[holder]))
		}
		return minted[role], name, err
	}
	const hint = "give --session a new folder, and a session is minted there"
	pem, err := identity.ReadDir(dirs[role])
	if err != nil {
		return pem, "", exit{exitFailed, fmt.Sprintf("the session in %s has no identity for %s", s.dir, role), hint}
	}
	id, err := pem.Parse()
	if err != nil {
		return pem, "", err
	} else if id.Name().Manifest != s.config.Manifest {
		return pem, "", exit{exitFailed, fmt.Sprintf("the session in %s is bound to another policy, %s", s.dir, id.Name().Manifest), hint}
	}
	return pem, id.Name().Session, nil
}

// publish records where the node listens, for hello and call.
func (s *session) publish(url string) (wire.Endpoint, error) {
	s.served = true
	in := func(name string) string { return filepath.Join(s.dir, name) }
	endpoint := wire.Endpoint{URL: url, CA: in(identity.CAFile), Cert: in(identity.CertFile), Key: in(identity.KeyFile)}
	return endpoint, os.WriteFile(wire.AddressFile(s.dir, s.vocabulary), []byte(url+"\n"), 0o600)
}

func (s *session) close(cause error) error {
	var errs []error
	if s.approvals != nil {
		errs = append(errs, s.approvals.Close())
	}
	if s.log != nil {
		status := 0
		if cause != nil {
			status = exitFailed
		}
		errs = append(errs, s.log.Close(status))
	}
	if s.served {
		errs = append(errs, os.Remove(wire.AddressFile(s.dir, s.vocabulary)))
	} else if s.fresh {
		errs = append(errs, os.RemoveAll(s.dir))
	}
	return errors.Join(errs...)
}

// sessionDir makes the folder of a node that serves alone: the one given, a new one
// where `log` and `approve` look, or failing that a temporary one.
func sessionDir(given, state, name string) (dir string, err error) {
	dir = filepath.Join(state, "sessions", name)
	if given != "" {
		dir, err = given, os.MkdirAll(given, 0o700)
	} else if state == "" || os.MkdirAll(dir, 0o700) != nil {
		dir, err = os.MkdirTemp("", "sharness-ai-")
	}
	if err != nil {
		return "", err
	}
	return realPath(dir)
}

func realPath(p string) (string, error) {
	p, err := filepath.Abs(p)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(p)
}

// realPaths leaves out an empty path, and keeps one that does not exist as it is.
func realPaths(paths ...string) (found []string) {
	for _, p := range paths {
		if p != "" {
			resolved, _ := realPath(p)
			found = append(found, cmp.Or(resolved, p))
		}
	}
	return found
}
