package launcher

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// planRemotes binds the files with which remote doors are called. No sandbox may
// read the key, and none may choose the key or whom it trusts.
func (b *binding) planRemotes() error {
	for _, n := range b.nodes {
		if !n.Door.IsRemote() {
			continue
		}
		// The issuer may replace a link, so the paths are kept as they are written.
		n.Door.Identity, n.Door.Trust = b.host.Paths.Expand(n.Door.Identity), b.host.Paths.Expand(n.Door.Trust)
		if err := b.keptOutside(n.Door.Name, n.Door.Identity, n.Door.Trust); err != nil {
			return err
		}
	}
	return nil
}

// checkIdentities does the same for those that a compiler was asked with.
func (l Launch) checkIdentities(r *Report) error {
	for _, dir := range l.Identities {
		if err := r.keptOutside("the compiler's identity", dir); err != nil {
			return err
		}
	}
	return nil
}

func (b *binding) keptOutside(what, dir string, public ...string) error {
	secret := []string{dir}
	if files, err := identity.FilesIn(dir); err == nil { // otherwise its first use will say so
		secret, public = append(secret, files.Key), append(public, files.Cert)
	}
	for _, path := range slices.Concat(secret, public) {
		if err := b.keptFromSandboxes(path, slices.Contains(secret, path)); err != nil {
			return &Error{Exit: ExitRefused, Err: fmt.Errorf("%s is refused: %w", what, err), Hint: "keep the identity and its trust outside the grants, or hide them"}
		}
	}
	return nil
}

func (b *binding) keptFromSandboxes(path string, secret bool) error {
	p, err := b.host.Paths.Resolve(path)
	if err != nil && !hostpath.Missing(err) {
		return err
	}
	all := b.everyone()
	for _, n := range b.nodes {
		if n.Door.Root != "" { // it serves its files to the app
			all = append(all, n.plan)
		}
	}
	switch reach := all.Reach(p.Real); {
	case secret && reach.Read:
		return fmt.Errorf("the app could read %q, and use that identity by itself", p.Real)
	case reach.Write || all.CanWrite(p.Real):
		return fmt.Errorf("the app could change %q", p.Real)
	case b.host.Paths.Tainted(p.Real):
		return fmt.Errorf("an earlier app could write %q", p.Real)
	}
	return nil
}

// holdRemote says what this host can know of a row that another machine holds.
func (n *nodePlan) holdRemote(row policy.Row, app policy.Confinement) policy.Hold {
	hold := policy.Hold{HeldBy: n.Door.Name + " at " + n.Door.URL, Barrier: policy.Boundary}
	notes := []string{"it rests on that machine, which no launch can inspect"}
	address, _ := policy.RemoteAddress(n.Door.URL) // the document's check has seen to it
	host, _, _ := net.SplitHostPort(address)
	if ip, _ := netip.ParseAddr(host); ip.IsLoopback() || strings.EqualFold(host, "localhost") {
		hold.Barrier, notes[0] = policy.Setting, "the door may be on this machine, where the launch cannot tell whether the app reaches its files directly"
	} else if app.Network.Kind != policy.NetnsPrivate {
		hold.Barrier, notes[0] = policy.Setting, "the app is on the host's network, where it may reach what the door guards without it"
	}
	if row.CountsInMemory() {
		notes = append(notes, "the count is shared by the door's sessions, and starts anew with its process")
	}
	if row.Op == netsite.OpAsk || row.Where != nil && row.Where.Approval {
		notes = append(notes, "approval is given on that machine")
	}
	hold.Note = strings.Join(notes, "; ")
	return hold
}

// startRemote takes the place of a node's process with a gateway, once the door has
// shown that it is what the manifest pins. The outside key stays in the launcher.
func (n *node) startRemote() error {
	s, role := n.session, n.Door.Role()
	var doors []policy.Door
	var callers []string
	for _, p := range s.mechanisms.Processes[1:] {
		doors = append(doors, *p.Door)
	}
	for _, e := range s.mechanisms.Edges {
		if from := s.byRole[e.From]; e.To == role && (from == nil || !from.Door.IsRemote()) { // a remote one calls by itself
			callers = append(callers, e.From)
		}
	}
	var err error
	if n.gateway, err = remote.NewGateway(s.identities[role], n.Door, callers, doors, s.mechanisms.Edges, s.record); err == nil {
		err = n.gateway.Check(n.ctx)
	}
	if v, ok := errors.AsType[wire.Verdict](err); ok {
		if v.Status != http.StatusForbidden {
			v.Hint = "check that it is served there, and that it has this identity among its callers"
		}
		return &policy.Refusal{Err: fmt.Errorf("%s at %s is refused: %s", n.Door.Name, n.Door.URL, v.Reason), Hint: v.Hint}
	} else if err != nil {
		return err
	}
	for _, l := range n.listeners {
		socket, err := startup.Open(l.Face, l.Socket)
		if err != nil {
			return err
		}
		n.gateway.Serve(socket)
	}
	close(n.ready)
	return nil
}
