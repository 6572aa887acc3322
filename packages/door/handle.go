package door

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/internal/pace"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ServeHTTP takes a request through contract, handler and audit, and then answers.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.busy.TryRLock() {
		panic(http.ErrAbortHandler) // the node is stopping
	}
	defer s.busy.RUnlock()
	control := http.NewResponseController(w)
	req := &Request{
		// The handshake has checked that the certificate has one URI.
		Subject: strings.TrimPrefix(r.TLS.PeerCertificates[0].URIs[0].Path, "/"),
		Op:      policy.Op(r.Method), Resource: r.URL.Path, Length: r.ContentLength,
	}
	in := &body{from: r.Body, meter: pace.New(stallTimeout, control.SetReadDeadline)}
	if r.ContentLength == 0 {
		in.err = io.EOF
	}
	var reply Reply
	var peer string
	var err error
	if s.guard != nil {
		var answered bool
		answered, err = s.admit(w, r, req)
		if answered {
			return
		}
		peer = peerOf(r)
	}
	if err == nil {
		reply, err = s.dispatch(r, req, in)
	}
	if closer, ok := reply.Body.(io.Closer); ok {
		defer closer.Close()
	}
	if reply.Tunnel != nil {
		defer reply.Tunnel.Close()
		defer context.AfterFunc(s.ctx, func() { reply.Tunnel.Close() })()
	}
	entry := audit.Entry{Subject: req.Subject, Op: req.Op, Resource: req.Resource, Allowed: true, Status: reply.Status, Bytes: max(reply.Size, 0)}
	entry.Tokens, entry.Secrets, entry.Peer = req.Tokens, req.Secrets, peer
	if err != nil {
		v := verdictOf(err)
		entry.Allowed, entry.Status, entry.Reason, entry.Row, entry.Hint, entry.Bytes = v.Allowed, v.Status, v.Reason, v.Row, v.Hint, 0
		reply, _ = JSON(v.Status, v) // its text is valid UTF-8, so it encodes
	}
	if s.record(entry) != nil {
		panic(http.ErrAbortHandler)
	}
	if in.err == nil {
		// net/http reads on a little, to keep the connection. That must not wait for long.
		_ = control.SetReadDeadline(time.Now().Add(drainWait))
	}
	send(w, reply, pace.New(stallTimeout*3, control.SetWriteDeadline))
}

func (s *server) dispatch(r *http.Request, req *Request, in *body) (Reply, error) {
	route, path, ok := s.contract.Match(r.Method, r.URL.Path)
	if !ok {
		return Reply{}, wire.Reject(http.StatusNotFound, "%s has no such route", s.hello.Door)
	}
	req.Op, req.Path, req.Body = route.Op, path, in
	if path != "" {
		req.Resource = "/" + path
	}
	var err error
	if req.Query, err = route.ParseQuery(r.URL.RawQuery); err != nil {
		return Reply{}, err
	}
	if route.Body != nil {
		in.most = route.Body.MaxBytes
	}
	switch {
	case r.ContentLength > in.most:
		err = tooLarge(in.most)
	case route.Body == nil:
		_, err = io.Copy(io.Discard, in)
	case route.Body.Schema != nil:
		if req.JSON, err = io.ReadAll(in); err == nil {
			err = route.Body.Check(req.JSON)
		}
	}
	if err != nil {
		return Reply{}, err
	}
	return call(r.Context(), s.routes[route.Op], req)
}

// call turns a handler's panic into a failure, so that the request has its audit line.
func call(ctx context.Context, handler Handler, req *Request) (reply Reply, err error) {
	defer func() {
		if recover() != nil {
			reply, err = Reply{}, wire.Reject(http.StatusInternalServerError, "the node failed on this request")
		}
	}()
	return handler(ctx, req)
}

func verdictOf(err error) Verdict {
	v, ok := errors.AsType[Verdict](err)
	if !ok {
		v = Verdict{Allowed: true, Status: http.StatusBadGateway, Reason: "the target failed: " + err.Error()}
	}
	if v.Status == 0 {
		v.Status = http.StatusForbidden
	}
	for _, field := range []*string{&v.Reason, &v.Row, &v.Hint, &v.Detail} {
		*field = text.Clip(secrets.Mask(*field), 4096)
	}
	return v
}

func send(w http.ResponseWriter, reply Reply, meter pace.Meter) {
	if reply.Tunnel != nil {
		tunnel(w, reply.Tunnel)
		return
	}
	if reply.Stream != nil {
		stream(w, reply)
		return
	}
	out := &pacedWriter{w, meter}
	if reply.Body == nil {
		w.WriteHeader(reply.Status)
		_, _ = out.Write(nil) // sets the deadline for the header
		return
	}
	w.Header()["Content-Type"] = []string{reply.ContentType}
	if reply.Size < 0 {
		out.to = wire.Flushing(w)
	} else {
		w.Header()["Content-Length"] = []string{strconv.FormatInt(reply.Size, 10)}
	}
	w.WriteHeader(reply.Status)
	if reply.Size == 0 {
		_, _ = out.Write(nil)
	} else if _, err := io.Copy(out, reply.Body); err != nil {
		panic(http.ErrAbortHandler) // the peer sees a reply that is shorter than its length
	}
}
