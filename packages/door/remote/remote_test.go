package remote_test

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const doorID, agentID = "spiffe://corp.test/doors/net", "spiffe://corp.test/agents/one"

func hash(digit string) policy.Hash { return policy.Hash("sha256:" + strings.Repeat(digit, 64)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// call is what a caller believes.
type call struct {
	manifest policy.Hash
	role     string
	doors    []policy.Door
	edges    []policy.Edge
}

// link is a guarded node on loopback, and the call that it agrees with.
type link struct {
	call
	t                 *testing.T
	issuer            *doortest.Issuer
	doorDir, agentDir string
	served            atomic.Int64
	// admitted, if set, takes the requests that pass the guard.
	admitted func(http.ResponseWriter, *http.Request)
}

func newLink(t *testing.T, serves policy.Hash, admitted http.HandlerFunc) *link {
	t.Helper()
	t.Parallel()
	l := &link{t: t, issuer: doortest.NewIssuer(t), admitted: admitted}
	l.doorDir, l.agentDir = l.issuer.Issue(t.TempDir(), doorID, time.Hour), l.issuer.Issue(t.TempDir(), agentID, time.Hour)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	l.call = call{hash("a"), policy.RoleApp, []policy.Door{
		{
			Name: "sharness.net.direct", Accepts: hash("1"), Emits: hash("2"), Mode: policy.Live,
			Rows:   []policy.Row{{Resource: "a.test:443", Op: netsite.OpTLS}, {Resource: "b.test:443", Op: netsite.OpTLS}},
			Remote: policy.Remote{URL: "https://" + listener.Addr().String(), SPIFFEID: doorID, Identity: l.agentDir, Trust: l.agentDir + "/ca.crt"},
		},
		{Name: "sharness.kms", Rows: []policy.Row{policy.SecretRow("net/direct", policy.OpUnwrap, "A")}},
	}, []policy.Edge{{From: "net/direct", To: "kms"}}}
	guard := &remote.Guard{Self: &identity.Issued{}, Callers: []remote.Caller{{SPIFFEID: "spiffe://corp.test/agents/*", Roles: []string{policy.RoleApp}}}}
	guard.Self.Files, err = identity.FilesIn(l.doorDir)
	must(t, err)
	guard.Binding, err = remote.Bind(serves, l.doors[0], l.doors, l.edges)
	must(t, err)
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := guard.Admit(w, r)
		if v, refused := errors.AsType[wire.Verdict](err); refused {
			w.WriteHeader(v.Status)
			_ = json.MarshalWrite(w, v)
			return
		}
		if r.URL.Path != remote.AlivePath {
			l.served.Add(1)
		}
		if l.admitted != nil {
			l.admitted(w, r)
		}
	})}
	go func() { _ = server.Serve(tls.NewListener(listener, guard.TLS())) }()
	t.Cleanup(func() { server.Close() })
	return l
}

func (l *link) client(change func(*call)) *wire.Client {
	c := l.call
	c.doors = slices.Clone(c.doors)
	if change != nil {
		change(&c)
	}
	way, err := remote.Edge(c.manifest, c.role, c.doors[0], c.doors, c.edges)
	must(l.t, err)
	return way.Client()
}

// wants checks that a request is served or, given words, refused with them and never served.
func (l *link) wants(client *wire.Client, words string) {
	l.t.Helper()
	before := l.served.Load()
	var got string
	resp, err := client.Do(l.t.Context(), http.MethodPost, "/v0/x", nil)
	if err != nil {
		got = err.Error()
	} else {
		body, _ := io.ReadAll(resp.Body)
		got, _ = string(body), resp.Body.Close()
	}
	if served := l.served.Load() > before; served != (words == "") || !strings.Contains(got, words) {
		l.t.Errorf("served: %v, with %q; want %q", served, got, cmp.Or(words, "no refusal"))
	}
}

func TestACallIsBoundToTheManifest(t *testing.T) {
	l := newLink(t, hash("a"), nil)
	l.wants(l.client(nil), "")
	l.wants(l.client(func(c *call) { c.doors[0].Rows = []policy.Row{c.doors[0].Rows[1], c.doors[0].Rows[0]} }), "")
	for words, change := range map[string]func(*call){
		"serves the manifest":    func(c *call) { c.manifest = hash("b") },
		`bound to \"any\"`:       func(c *call) { c.manifest = remote.AnyManifest },
		"in the name":            func(c *call) { c.doors[0].Name = "sharness.net.proxy" },
		"in the accepts hash":    func(c *call) { c.doors[0].Accepts = hash("3") },
		"in the emits hash":      func(c *call) { c.doors[0].Emits = hash("3") },
		"in the mode":            func(c *call) { c.doors[0].Mode = policy.Twin },
		"in the rows":            func(c *call) { c.doors[0].Rows = c.doors[0].Rows[:1] },
		"in the doors behind it": func(c *call) { c.doors[1].Rows = nil },
		"differ in the doors":    func(c *call) { c.edges = nil },
		"has no edge here":       func(c *call) { c.role = policy.RoleLauncher },
		"answered in place of":   func(c *call) { c.doors[0].SPIFFEID = doorID + "2" },
		"certificate is refused": func(c *call) {
			c.doors[0].Trust = doortest.NewIssuer(t).Issue(t.TempDir(), doorID, time.Hour) + "/ca.crt"
		},
		"cannot be reached": func(c *call) { c.doors[0].Identity = doortest.NewIssuer(t).Issue(t.TempDir(), agentID, time.Hour) },
		"(row: built-in: link)": func(c *call) {
			c.doors[0].Identity = l.issuer.Issue(t.TempDir(), "spiffe://corp.test/agents2/x", time.Hour)
		},
	} {
		l.wants(l.client(change), words)
	}
}

func TestAnyManifestStillPinsTheRows(t *testing.T) {
	l := newLink(t, remote.AnyManifest, nil)
	l.wants(l.client(func(c *call) { c.manifest = hash("b") }), "")
	l.wants(l.client(func(c *call) { c.manifest = "" }), "the call is bound to")
	l.wants(l.client(func(c *call) { c.doors[0].Rows = nil }), "in the rows")
}

func TestARotationFailsClosedAndRecovers(t *testing.T) {
	l := newLink(t, hash("a"), nil)
	client := l.client(nil)
	halve := func(path string) {
		text, err := os.ReadFile(path)
		must(t, errors.Join(err, os.WriteFile(path, text[:len(text)/2], 0o600)))
	}
	for dir, id := range map[string]string{l.agentDir: agentID, l.doorDir: doorID} {
		for _, spoil := range []func(){
			func() { halve(dir + "/tls.crt") },
			func() { halve(dir + "/tls.key") },
			func() { halve(dir + "/ca.crt") },
			func() { must(t, os.Remove(dir+"/tls.crt")) },
			func() { must(t, os.Rename(l.issuer.Issue(t.TempDir(), id, time.Hour)+"/tls.key", dir+"/tls.key")) },
			func() { l.issuer.Issue(dir, id, -time.Minute) },
		} {
			l.wants(client, "") // so the next call has a connection already
			spoil()
			l.wants(client, "built-in: ")
			l.wants(client, "built-in: ") // and this one has not
			l.issuer.Issue(dir, id, time.Hour)
		}
	}
	l.wants(client, "")

	// An authority that leaves the node's bundle loses the connections that it vouched for.
	next := doortest.NewIssuer(t)
	next.Issue(l.doorDir, doorID, time.Hour)
	l.wants(client, "certificate is refused")
	next.Issue(l.agentDir, agentID, time.Hour)
	l.wants(client, "")
}

func TestOnlyAGetIsSentTwice(t *testing.T) {
	l := newLink(t, hash("a"), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for method, want := range map[string]int64{http.MethodGet: 2, http.MethodPost: 1, http.MethodPut: 1, http.MethodDelete: 1} {
		l.served.Store(0)
		_, err := l.client(nil).Do(t.Context(), method, "/v0/x", nil)
		v, _ := errors.AsType[wire.Verdict](err)
		if got := l.served.Load(); got != want || v.Allowed || v.Status != http.StatusBadGateway || strings.Contains(v.Hint, "may have been") != (want == 1) {
			t.Errorf("%s was sent %d times, want %d; the verdict is %+v", method, got, want, v)
		}
	}
}

func TestAnAnswerThatWasNotCheckedIsRefused(t *testing.T) {
	l := newLink(t, hash("a"), func(w http.ResponseWriter, _ *http.Request) { clear(w.Header()) })
	if _, err := l.client(nil).Hello(t.Context()); err == nil || !strings.Contains(err.Error(), "does not show that it checked") {
		t.Errorf("got %v", err)
	}
}

func TestASilentNodeEndsItsCalls(t *testing.T) {
	l := newLink(t, hash("a"), func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if _, err := l.client(nil).Hello(t.Context()); err == nil || !strings.Contains(err.Error(), "stopped answering") {
		t.Errorf("got %v", err)
	}
}

func TestASlowNodeThatIsAliveIsWaitedFor(t *testing.T) {
	asked := make(chan struct{}, 100)
	l := newLink(t, hash("a"), func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == remote.AlivePath {
			asked <- struct{}{}
			return
		}
		for range 7 { // longer than a silent one is given
			<-asked
		}
	})
	l.wants(l.client(nil), "")
}
