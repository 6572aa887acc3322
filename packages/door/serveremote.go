package door

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// remoteServer is what a node has that serves other machines.
type remoteServer struct {
	remote.ServerConfig
	guard remote.Guard
}

func (d Door) readServerConfig(path string, rows []policy.Row) (*remoteServer, error) {
	config, err := remote.ReadServerConfig(path)
	switch {
	case err != nil:
		return nil, err
	case config.Identity == "" || len(config.Callers) == 0:
		return nil, fmt.Errorf("%s: a node needs an identity and callers", path)
	case config.Secrets != nil && !d.HoldsSecrets:
		return nil, fmt.Errorf("%s: only the kms holds secrets; give this node an edge to one", path)
	case config.Secrets == nil && d.HoldsSecrets:
		return nil, errors.New("a kms that serves other machines needs secrets in its --config")
	case d.LocalOnly != nil:
		return nil, d.LocalOnly
	}
	s := &remoteServer{ServerConfig: config, guard: remote.Guard{Self: &identity.Issued{}, Callers: config.Callers}}
	if s.guard.Self.Files, err = identity.FilesIn(config.Identity); err != nil {
		return nil, err
	}
	if d.Unbound {
		if config.Manifest != remote.AnyManifest {
			return nil, fmt.Errorf(`%s: a compiler's manifest is "any"`, path)
		}
		return s, nil
	}
	hello, err := d.Hello()
	if err != nil {
		return nil, err
	}
	self := policy.Door{Name: hello.Name, Accepts: hello.Accepts, Emits: hello.Emits, Mode: hello.Mode, Rows: rows}
	s.guard.Binding, err = remote.Bind(config.Manifest, self, config.Doors, config.Edges)
	return s, err
}

// serveRemote serves other machines, under an outside identity.
func (c command) serveRemote(ctx context.Context, f serveFlags) (err error) {
	rows, hash, err := readPolicy(f.policy)
	if err != nil {
		return err
	}
	rs, err := c.readServerConfig(f.config, rows.Rows)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	alone, err := c.openSession(f, rows, hash, rs, c.tellQuestion(f))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, alone.close(err)) }()
	if rs.AuditToStdout {
		alone.audit = remote.Print(c.stdout)
	}
	s, err := c.open(ctx, alone.host)
	if err != nil {
		return err
	}
	defer s.stop(nil)
	stopProbes, err := remote.ServeProbes(rs.Probes, func() bool {
		_, err := rs.guard.Self.Current()
		return err == nil && s.ctx.Err() == nil
	})
	if err != nil {
		return err
	}
	defer stopProbes()
	if _, err := rs.guard.Self.Current(); err != nil {
		fmt.Fprintf(c.stderr, "%s: every call is refused until this is mended: %v\n", ExecName(c.Name), err)
	}
	if c.Confine != nil {
		if err := c.Confine(alone.config.Root, alone.dir, filepath.Dir(rs.guard.Self.Files.Cert)); err != nil {
			return err
		}
	}
	alone.fresh = false
	if err := printJSON(c.stdout, wire.Endpoint{URL: "https://" + listener.Addr().String()}); err != nil {
		return err
	}
	s.carryFaces(listener.Addr())
	s.serve(Socket{Face: policy.FaceDoor, Listener: listener})
	return s.wait()
}

func (c command) tellQuestion(f serveFlags) func(approval.Question) {
	where := ""
	if f.session != "" {
		where = " --session " + f.session
	}
	return func(q approval.Question) {
		fmt.Fprintf(c.stderr, "%s: request %d waits for `sharness-ai approve%s`: %v\n", ExecName(c.Name), q.ID, where, q)
	}
}

// provide fills in what a launcher would have, and gives the node its edges.
func (rs *remoteServer) provide(setup *Setup, role string) error {
	setup.Manifest, setup.SecretFiles, setup.StandIns = rs.Manifest, rs.Secrets, map[string]string{}
	for _, row := range setup.Policy.Rows {
		if row.Where != nil && row.Where.Secret != "" {
			setup.StandIns[row.Where.Secret] = keys.SharedStandIn(rs.Manifest, row.Where.Secret)
		}
	}
	for _, d := range rs.Doors {
		if !slices.ContainsFunc(rs.Edges, func(e policy.Edge) bool { return e.From == role && e.To == d.Role() }) {
			continue
		}
		way, err := remote.Edge(rs.Manifest, role, d, rs.Doors, rs.Edges)
		if err != nil {
			return fmt.Errorf("the edge to %s: %w", d.Name, err)
		}
		setup.Edges[d.Vocabulary()] = way.Client()
	}
	return nil
}

// admit puts a request from another machine to the guard. It has answered the
// request itself if that only asked for a sign of life, or for a plain face.
func (s *server) admit(w http.ResponseWriter, r *http.Request, req *Request) (answered bool, err error) {
	req.Subject, err = s.guard.Admit(w, r)
	if r.Method == http.MethodGet && r.URL.Path == remote.AlivePath {
		w.WriteHeader(http.StatusNoContent)
		return true, nil
	}
	name, isFace := strings.CutPrefix(r.URL.Path, remote.FacePath)
	face := s.carried[policy.Face(name)]
	if err != nil || !isFace || face == nil || r.Method != http.MethodGet {
		return false, err
	} else if req.Subject != policy.RoleApp {
		return false, wire.Deny("built-in: edge", "a plain face is for the app alone")
	}
	if s.record(audit.Entry{Subject: req.Subject, Peer: peerOf(r), Op: "connect", Resource: "the " + name + " face", Allowed: true}) != nil {
		panic(http.ErrAbortHandler)
	}
	if conn, err := wire.Switch(w); err == nil {
		face.deliver(s.ctx, conn)
	}
	return true, nil
}

// peerOf returns the SPIFFE ID that the handshake has checked.
func peerOf(r *http.Request) string { return r.TLS.PeerCertificates[0].URIs[0].String() }
