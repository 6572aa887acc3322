package kms

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestAnswerIsSealedAndBoundToItsRequest(t *testing.T) {
	f := start(t, with(unwraps("TOKEN")))
	denied(t, f.put(f.header("TOKEN"), value), "")
	r, once := f.request("TOKEN")
	other, otherKey := f.request("TOKEN")
	sealed := must(f.send(netDoor, r)).Sealed
	if bytes.Contains(sealed, []byte(value)) || string(must(once.Open(r.Binding(netDoor), sealed))) != value {
		t.Fatal("the answer is not the value, sealed")
	}
	if second(once.Open(other.Binding(netDoor), sealed)) == nil || second(once.Open(r.Binding("llm/tools"), sealed)) == nil || second(otherKey.Open(r.Binding(netDoor), sealed)) == nil {
		t.Error("the answer opens for another request, role or key")
	}
}

func TestBadEnvelopeLeavesTheSecretAsItWas(t *testing.T) {
	f := start(t, with(unwraps("TOKEN"), unwraps("OTHER")))
	first := must(envelope.Seal(f.header("TOKEN"), []byte("first")))
	must(f.launcher.Init(t.Context(), first))
	denied(t, f.put(f.header("TOKEN"), value), "")
	sealed := func(change func(*envelope.Header)) envelope.Envelope {
		h := f.header("TOKEN")
		change(&h)
		return must(envelope.Seal(h, []byte("bad")))
	}
	renamed := sealed(func(h *envelope.Header) { h.Secret = "OTHER" })
	renamed.Secret = "TOKEN"
	for refusal, e := range map[string]envelope.Envelope{
		"used before":        first,
		"expired":            sealed(func(h *envelope.Header) { h.Expires = f.now.Load() }),
		"altered":            renamed,
		"another key":        sealed(func(h *envelope.Header) { h.To = must(envelope.GenerateKey()).Public() }),
		"has no secret ELSE": sealed(func(h *envelope.Header) { h.Secret = "ELSE" }),
	} {
		denied(t, second(f.launcher.Init(t.Context(), e)), refusal)
		f.holds("TOKEN", value)
	}
}

func TestOnlyTheLauncherManages(t *testing.T) {
	f := start(t, with(unwraps("TOKEN"), unwraps("OTHER")))
	e, door := must(envelope.Seal(f.header("TOKEN"), []byte(value))), f.as(netDoor)
	denied(t, second(door.Init(t.Context(), e)), "launcher only")
	must(f.launcher.Init(t.Context(), e))
	denied(t, f.put(f.header("OTHER"), "other"), "")
	denied(t, second(door.Destroy(t.Context(), "TOKEN")), "launcher only")
	f.holds("TOKEN", value)
	if status := must(door.Public(t.Context())); len(status.Secrets) > 0 || status.Dumpable || status.Key != f.key {
		t.Errorf("a door is told %+v", status)
	}

	must(f.launcher.Destroy(t.Context(), "TOKEN"))
	denied(t, second(door.Unwrap(t.Context(), "TOKEN")), "no value")
	f.holds("OTHER", "other")
	must(f.launcher.Destroy(t.Context(), ""))
	denied(t, second(door.Unwrap(t.Context(), "OTHER")), "no value")
	denied(t, f.put(f.header("TOKEN"), value), "destroyed")
}

func TestSealToMovesASecretWithItsExpiry(t *testing.T) {
	from := start(t, with(policy.SecretRow(policy.RoleLauncher, policy.OpSealTo, "TOKEN"), unwraps("OTHER")))
	to := start(t, with(unwraps("TOKEN")))
	h := from.header("TOKEN")
	h.Until = to.now.Load() + 20
	denied(t, from.put(h, value), "")
	denied(t, from.put(from.header("OTHER"), value), "")
	denied(t, second(from.launcher.SealTo(t.Context(), "OTHER", to.key)), "default deny")
	must(to.launcher.Init(t.Context(), must(from.launcher.SealTo(t.Context(), "TOKEN", to.key))))
	to.holds("TOKEN", value)
	to.now.Store(h.Until)
	denied(t, second(to.as(netDoor).Unwrap(t.Context(), "TOKEN")), "expired")
}

func TestValueMustBeOfItsRowsKind(t *testing.T) {
	f := start(t, with(unwraps("TOKEN"), policy.SecretRow(netDoor, policy.OpRead, "VAULT")))
	denied(t, f.put(f.header("TOKEN"), "sgit_private_vault_pass:id"), "never leaves")
	denied(t, f.put(f.header("TOKEN"), "user:password"), "")
	for _, malformed := range []string{"pass", "pass:", ":id", "sgit_private_vault_:id"} {
		denied(t, f.put(f.header("VAULT"), malformed), "passphrase:vault_id")
	}
	denied(t, f.put(f.header("VAULT"), "sgit_private_vault_pass:id"), "")
}

func TestRowsThatItCannotHold(t *testing.T) {
	for refusal, row := range map[string]policy.Row{
		"never the app":       {Resource: "/TOKEN", Op: policy.OpUnwrap},
		"or bash":             policy.SecretRow("bash", policy.OpUnwrap, "TOKEN"),
		"name its op":         policy.SecretRow(netDoor, policy.OpAny, "TOKEN"),
		"named as a variable": policy.SecretRow(netDoor, policy.OpUnwrap, ""),
		"only read and write": policy.SecretRow(netDoor, policy.OpRead, "TOKEN"),
		"conditions":          {Subject: netDoor, Resource: "/TOKEN", Op: policy.OpUnwrap, Where: &policy.Where{After: "/x"}},
	} {
		if _, err := doortest.Try(t, Door(), with(unwraps("TOKEN"), row)); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%v: got %v, want %q", row, err, refusal)
		}
	}
	start(t, with(unwraps("TOKEN")))
}

func TestCountHoldsUnderConcurrency(t *testing.T) {
	row := unwraps("TOKEN")
	row.Where = &policy.Where{Count: &policy.Count{Max: 5}}
	f := start(t, with(row))
	denied(t, f.put(f.header("TOKEN"), value), "")
	var given atomic.Int64
	var all sync.WaitGroup
	door := f.as(netDoor)
	for range 20 {
		all.Go(func() {
			if second(door.Unwrap(t.Context(), "TOKEN")) == nil {
				given.Add(1)
			}
		})
	}
	all.Wait()
	if given.Load() != 5 {
		t.Errorf("%d unwraps succeeded", given.Load())
	}
}

func TestNoRequestPassesTwiceThoughNoncesAreForgotten(t *testing.T) {
	const start, perSecond, requests = 1000, 5000, 100_000
	var n nonces
	for i := range int64(requests) {
		denied(t, n.use(fmt.Sprint(i), start+i/perSecond, start+i/perSecond), "")
	}
	const now = start + requests/perSecond
	for i := range int64(requests) {
		if n.use(fmt.Sprint(i), start+i/perSecond, now) == nil {
			t.Fatalf("request %d passed twice", i)
		}
	}
	if kept := len(n.newer.seen) + len(n.older.seen); kept > 2*maxNonces {
		t.Errorf("%d nonces are kept", kept)
	}
	denied(t, n.use("after the clock is set back", start-900, start-900), "")
}

func TestABurstPastTheNoncesIsRefusedForThatSecond(t *testing.T) {
	var n nonces
	for i := range 2 * maxNonces {
		denied(t, n.use(fmt.Sprint(i), 1000, 1000), "")
	}
	if v, _ := errors.AsType[wire.Verdict](n.use("one more", 1000, 1000)); v.Status != http.StatusTooManyRequests {
		t.Errorf("got %v", v)
	}
	denied(t, n.use("one more", 1001, 1001), "")
}
