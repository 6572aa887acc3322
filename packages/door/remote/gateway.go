package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/unixsock"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const maxVerdict = 64 << 10

// Gateway is a remote door as its session sees it. It holds the door's role in the
// session, admits the roles with an edge to it, and passes each call on as that role.
// It decides nothing else, and without an answer of the door it refuses.
type Gateway struct {
	door       policy.Door
	transports map[string]*Transport // by the caller's role
	tls        *tls.Config
	http       *http.Server
	audit      func(audit.Entry)
	ctx        context.Context
	stop       context.CancelFunc
	open       atomic.Int64
}

// NewGateway returns the gateway to a door, for callers. self is the door's identity in the session.
func NewGateway(self identity.PEM, d policy.Door, callers []string, doors []policy.Door, edges []policy.Edge, record func(audit.Entry)) (*Gateway, error) {
	id, err := self.Parse()
	if err != nil {
		return nil, err
	}
	g := &Gateway{door: d, transports: map[string]*Transport{}, tls: id.Server(callers...), audit: record}
	for _, role := range callers {
		if g.transports[role], err = Edge(id.Name().Manifest, role, d, doors, edges); err != nil {
			return nil, err
		}
	}
	g.ctx, g.stop = context.WithCancel(context.Background())
	g.http = wire.NewServer(g.ctx, g, &g.open, func(reason string) {
		g.record(audit.Entry{Op: "connect", Resource: d.Role()}, wire.Verdict{Reason: reason})
	})
	return g, nil
}

// Check calls the door once as each caller, and so has it compare itself with the manifest.
func (g *Gateway) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 4*stallTimeout)
	defer cancel()
	for _, way := range g.transports {
		answer, err := way.Client().Call(ctx, http.MethodGet, "/v0/hello", nil)
		if err != nil {
			return err
		}
		var got wire.Hello
		err = json.UnmarshalRead(io.LimitReader(answer, maxVerdict), &got)
		answer.Close()
		if d := g.door; err != nil || got.Name != d.Name || got.Accepts != d.Accepts || got.Emits != d.Emits || got.Mode != d.Mode {
			return wire.Deny(rowBinding, "its hello does not have the name, hashes and mode that the manifest pins")
		}
	}
	return nil
}

// Close ends every call.
func (g *Gateway) Close() {
	g.stop()
	_ = g.http.Close()
	for _, way := range g.transports {
		way.CloseIdleConnections()
	}
}

// Serve starts serving a socket of the door face, or a listener of a [Carried] face, until Close.
func (g *Gateway) Serve(socket startup.Socket) {
	listener := socket.Listener
	if socket.Conn != nil {
		listener = wire.Once(socket.Conn)
	}
	switch {
	case listener != nil && socket.Face == policy.FaceDoor:
		go func() { _ = g.http.Serve(tls.NewListener(listener, g.tls)) }()
	case listener != nil && Carried(socket.Face) && g.transports[policy.RoleApp] != nil && socket.Subject == "":
		context.AfterFunc(g.ctx, func() { _ = listener.Close() })
		go unixsock.Accept(listener, func(conn net.Conn) { g.carry(socket.Face, conn) })
	default:
		_ = socket.Close()
	}
}

// carry joins a connection to the door's plain face.
func (g *Gateway) carry(face policy.Face, conn net.Conn) {
	if redirected, ok := conn.(startup.Redirected); ok {
		conn = redirected.Conn
	}
	defer conn.Close()
	defer g.open.Add(-1)
	if g.open.Add(1) > wire.MaxConnections {
		return
	}
	entry := audit.Entry{Subject: policy.RoleApp, Op: "connect", Resource: "the " + string(face) + " face"}
	far, err := g.transports[policy.RoleApp].Client().Upgrade(g.ctx, http.MethodGet, FacePath+string(face), nil)
	if err != nil {
		v, _ := errors.AsType[wire.Verdict](err)
		g.record(entry, v)
		refuseFace(conn, v)
		return
	}
	g.record(entry, wire.Verdict{Allowed: true})
	join(g.ctx, conn, far)
}

// refuseFace answers in HTTP, which both faces speak, and reads on so that no reset overtakes the answer.
func refuseFace(conn net.Conn, v wire.Verdict) {
	body, _ := json.Marshal(v) // its text is valid UTF-8
	_ = conn.SetDeadline(time.Now().Add(stallTimeout))
	fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", v.Status, http.StatusText(v.Status), len(body), body)
	if closeWrite(conn) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

// ServeHTTP passes one call on, and records how the door answered it.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	role := strings.TrimPrefix(r.TLS.PeerCertificates[0].URIs[0].Path, "/") // the handshake has checked it
	entry := audit.Entry{Subject: role, Op: policy.Op(r.Method), Resource: r.URL.Path}
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex() // a door may answer before it has read the body
	resp, err := g.transports[role].RoundTrip(r)
	if err != nil {
		v, _ := errors.AsType[wire.Verdict](err)
		g.record(entry, v)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(v.Status)
		_ = json.MarshalWrite(w, v)
		return
	}
	defer resp.Body.Close()
	v, body := wire.Verdict{Allowed: true, Status: resp.StatusCode}, io.Reader(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		var head bytes.Buffer
		v = wire.ReadVerdict(resp.StatusCode, io.TeeReader(io.LimitReader(body, maxVerdict), &head))
		body = io.MultiReader(&head, body)
	} else {
		entry.Bytes = max(resp.ContentLength, r.ContentLength, 0)
	}
	g.record(entry, v)
	if far, ok := resp.Body.(*switched); ok {
		if near, err := wire.Switch(w); err == nil {
			join(g.ctx, near, far)
		}
		return
	}
	w.Header()["Content-Type"] = slices.Clone(resp.Header["Content-Type"])
	if resp.ContentLength > 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(resp.ContentLength, 10))
	}
	w.WriteHeader(resp.StatusCode)
	if _, err := io.Copy(wire.Flushing(w), body); err != nil {
		panic(http.ErrAbortHandler) // the caller sees an answer without its end
	}
}

func (g *Gateway) record(e audit.Entry, v wire.Verdict) {
	e.Time, e.Role, e.Peer = time.Now(), g.door.Role(), g.door.SPIFFEID
	e.Allowed, e.Status, e.Reason, e.Row, e.Hint = v.Allowed, v.Status, v.Reason, v.Row, v.Hint
	g.audit(e.Masked().Clipped())
}
