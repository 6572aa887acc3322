package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// clientTimeout is how long the app may take over a request, or over reading one piece of a reply.
	clientTimeout = time.Minute
	// statusGone is the audit log's status for a request that the app gave up.
	statusGone = 499
)

// serveAPI serves the plain face. It returns when every request has its audit line.
func (g *gate) serveAPI(ctx context.Context, socket door.Socket) error {
	if socket.Listener == nil {
		return errors.New("it needs a listener")
	}
	var busy sync.RWMutex
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !busy.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer busy.RUnlock()
			g.answer(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnState:         new(idle).track,
		ReadHeaderTimeout: clientTimeout, IdleTimeout: 2 * clientTimeout, MaxHeaderBytes: 32 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(socket.Listener)
	_ = server.Close()
	busy.Lock() // never unlocked: it waits for the requests, and lets no more start
	return err
}

func (g *gate) answer(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	x := &exchange{gate: g, query: r.URL.RawQuery, header: r.Header}
	x.begin = func(status int, h http.Header) {
		maps.Copy(w.Header(), h)
		w.WriteHeader(status)
	}
	x.write = func(text []byte) error {
		_ = control.SetWriteDeadline(time.Now().Add(clientTimeout))
		_, err := w.Write(text)
		return errors.Join(err, control.Flush())
	}
	var err error
	x.endpoint, err = locate(r.Method, r.URL.Path, r.Header)
	switch {
	case r.Method == http.MethodHead && (x.path == "/" || x.path == "/api/hello"): // a client warms its connection
		x.status, err = http.StatusOK, nil
	case strings.EqualFold(r.Header.Get("Upgrade"), "websocket"): // on this status a client falls back to HTTP
		err = wire.Verdict{Allowed: true, Status: http.StatusUpgradeRequired, Reason: "the llm door has no WebSocket; use HTTP"}
	case err != nil:
	case r.Header.Get("Content-Encoding") != "":
		err = wire.Reject(http.StatusUnsupportedMediaType, "the llm door takes no compressed request")
	default:
		err = x.run(r.Context(), r.Body, r.ContentLength, control.SetReadDeadline)
	}
	if err != nil && r.Context().Err() != nil {
		err = wire.Verdict{Allowed: true, Status: statusGone, Reason: "the app went away"}
	}
	g.audit(x.entry(err))
	if err == nil {
		return
	}
	v := verdictOf(err)
	text := x.format.Error(v, x.begun)
	if !x.begun { // with its length the error is whole, even if an unread body then resets the connection
		x.begin(v.Status, http.Header{
			"Content-Type": {"application/json"}, "Content-Length": {fmt.Sprint(len(text))},
			"X-Should-Retry": {fmt.Sprint(v.Status >= http.StatusInternalServerError)},
		})
	}
	_ = x.write(text) // there is no one else to tell
}

func (x *exchange) entry(err error) audit.Entry {
	e := audit.Entry{Subject: policy.RoleApp, Op: "call", Resource: x.resource(), Allowed: true, Status: x.status, Tokens: x.tokens, Secrets: x.secrets}
	var notes []string
	if err != nil {
		v := verdictOf(err)
		e.Allowed, e.Status, e.Row, e.Hint, notes = v.Allowed, v.Status, v.Row, v.Hint, []string{v.Reason}
	}
	if x.estimated {
		notes = append(notes, "the tokens are an estimate")
	}
	e.Reason = strings.Join(notes, "; ")
	return e
}
