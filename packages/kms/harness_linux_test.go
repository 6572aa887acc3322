package kms

import (
	"bytes"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	netDoor = "net/direct"
	value   = "value-3f9c1e77b2a4"
)

// TestMain lets the test binary stand in for the node's program.
func TestMain(m *testing.M) {
	if startup.Launched() {
		Door().Main()
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load[T any](name string) (file T) {
	if err := json.Unmarshal(must(os.ReadFile("vectors/"+name)), &file); err != nil {
		panic(err)
	}
	return file
}

// fixture is a running kms whose clock stands still unless the test moves it.
type fixture struct {
	*doortest.Node
	t        *testing.T
	now      atomic.Int64
	manifest policy.Hash
	launcher kmsclient.Client
	key      envelope.PublicKey
}

func start(t *testing.T, o doortest.Options) *fixture {
	t.Helper()
	f := &fixture{t: t, manifest: must(Door().Hello()).Accepts}
	f.now.Store(time.Now().Unix())
	o.Peers = []string{netDoor, "llm/tools", "bash"}
	f.Node = doortest.Start(t, withClock(func() time.Time { return time.Unix(f.now.Load(), 0) }), o)
	f.launcher = f.as(policy.RoleLauncher)
	f.key = must(f.launcher.Public(t.Context())).Key
	return f
}

func with(rows ...policy.Row) doortest.Options { return doortest.Options{Rows: rows} }

func unwraps(name string) policy.Row { return policy.SecretRow(netDoor, policy.OpUnwrap, name) }

func (f *fixture) as(role string) kmsclient.Client {
	return kmsclient.Client{Client: keys.NewClient(f.Client(role), role, f.manifest)}
}

func (f *fixture) header(name string) envelope.Header {
	return envelope.Header{To: f.key, Secret: name, Expires: f.now.Load() + 30}
}

func (f *fixture) put(h envelope.Header, text string) error {
	_, err := f.launcher.Init(f.t.Context(), must(envelope.Seal(h, []byte(text))))
	return err
}

func (f *fixture) holds(name, want string) {
	f.t.Helper()
	if got, err := f.as(netDoor).Unwrap(f.t.Context(), name); err != nil || string(got) != want {
		f.t.Fatalf("unwrap %s: got %q, %v; want %q", name, got, err, want)
	}
}

// request returns an unwrap that is in order, and the key that opens its answer.
func (f *fixture) request(name string) (keys.Request, envelope.PrivateKey) {
	once := must(envelope.GenerateKey())
	return keys.Request{Time: f.now.Load(), Nonce: rand.Text(), Policy: f.manifest, Secret: name, Op: policy.OpUnwrap, To: once.Public()}, once
}

func (f *fixture) send(role string, r keys.Request) (answer keys.Answer, _ error) {
	resp := must(f.Client(role).Do(f.t.Context(), http.MethodPost, "/v0/unwrap", bytes.NewReader(must(json.Marshal(r)))))
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		err := json.UnmarshalRead(resp.Body, &answer, json.RejectUnknownMembers(true))
		return answer, err
	}
	var v wire.Verdict
	if err := json.UnmarshalRead(resp.Body, &v); err != nil {
		return answer, err
	}
	return answer, v
}

// denied checks for a 403 whose row or reason has the text or, for "", for success.
func denied(t *testing.T, err error, text string) {
	t.Helper()
	v, _ := errors.AsType[wire.Verdict](err)
	if text == "" && err != nil || text != "" && (v.Status != http.StatusForbidden || !strings.Contains(v.Error(), text)) {
		t.Fatalf("got %v, want the denial %q", err, text)
	}
}

func second[T any](_ T, err error) error { return err }
