package kms

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/envelope"
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestVectors(t *testing.T) {
	program := conformance.Program{Command: func() *exec.Cmd { return exec.Command(must(os.Executable())) }, Stderr: t.Output()}
	doortest.AllHeld(t, must(program.Run(t.Context(), must(conformance.Parse(vectors)), must(Door().Hello()).Accepts)))
}

func TestOrderOfChecks(t *testing.T) {
	file := load[struct {
		Rows  []policy.Row `json:"rows"`
		Cases []struct {
			Name        string    `json:"name"`
			Role        string    `json:"role"`
			Secret      string    `json:"secret"`
			Op          policy.Op `json:"op"`
			Skew        int64     `json:"skew"`
			Replay      bool      `json:"replay"`
			OtherPolicy bool      `json:"other_policy"`
			Answer      *bool     `json:"answer"`
			Refused     string    `json:"refused"`
		} `json:"cases"`
	}]("order.json")
	var answer, asked atomic.Bool
	f := start(t, doortest.Options{Rows: file.Rows, Ask: func(context.Context, approval.Question) bool {
		asked.Store(true)
		return answer.Load()
	}})
	for _, row := range file.Rows {
		h := f.header(must(row.SecretName()))
		if h.Secret == "EXPIRED" {
			h.Until = f.now.Load() + 1
		}
		if h.Secret != "EMPTY" {
			denied(t, f.put(h, value), "")
		}
	}
	f.now.Add(1)
	earlier, _ := f.request("TOKEN")
	must(f.send(netDoor, earlier))
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			role := cmp.Or(c.Role, netDoor)
			r, once := f.request(c.Secret)
			r.Time, r.Op = r.Time+c.Skew, cmp.Or(c.Op, r.Op)
			if c.Replay {
				r.Nonce = earlier.Nonce
			}
			if c.OtherPolicy {
				r.Policy = must(policy.HashJSON([]byte(`{}`)))
			}
			asked.Store(false)
			answer.Store(c.Answer != nil && *c.Answer)
			got, err := f.send(role, r)
			denied(t, err, c.Refused)
			if asked.Load() != (c.Answer != nil) {
				t.Errorf("the person was asked: %v", asked.Load())
			}
			if err == nil && string(must(once.Open(r.Binding(role), got.Sealed))) != value {
				t.Error("the answer holds another value")
			}
		})
	}
	lines := f.Stop()
	for _, line := range lines {
		if strings.Contains(line.String(), value) {
			t.Errorf("an audit line holds the value: %v", line)
		}
	}
	if last := lines[len(lines)-1]; last.Subject != netDoor || last.Op != policy.OpUnwrap || last.Resource != "/ASKED" || last.Allowed {
		t.Errorf("the last line is %v", last)
	}
}

func TestVaultKeys(t *testing.T) {
	for _, c := range load[struct {
		Cases []struct {
			Name  string         `json:"name"`
			Value string         `json:"value"`
			Keys  keys.VaultKeys `json:"keys"`
		} `json:"cases"`
	}]("vault.json").Cases {
		t.Run(c.Name, func(t *testing.T) {
			f := start(t, with(policy.SecretRow(netDoor, policy.OpRead, "VAULT"), policy.SecretRow("llm/tools", policy.OpWrite, "VAULT")))
			denied(t, f.put(f.header("VAULT"), c.Value), "")
			reader, writer := f.as(netDoor), f.as("llm/tools")
			if got := must(writer.Vault(t.Context(), policy.OpWrite, "VAULT")); got != c.Keys {
				t.Errorf("write gave %+v", got)
			}
			c.Keys.Write = ""
			if got := must(reader.Vault(t.Context(), policy.OpRead, "VAULT")); got != c.Keys {
				t.Errorf("read gave %+v", got)
			}
			denied(t, second(reader.Vault(t.Context(), policy.OpWrite, "VAULT")), "default deny")
			denied(t, second(writer.Unwrap(t.Context(), "VAULT")), "default deny")
			denied(t, second(writer.SealTo(t.Context(), "VAULT", f.key)), "default deny")
		})
	}
}

func TestStoredEnvelopeStillOpens(t *testing.T) {
	file := load[struct {
		Key      []byte            `json:"private_key"`
		Value    string            `json:"value"`
		Envelope envelope.Envelope `json:"envelope"`
	}]("envelope.json")
	if got, err := file.Envelope.Open(must(envelope.NewKey(file.Key)), time.Unix(file.Envelope.Expires-1, 0)); string(got) != file.Value {
		t.Errorf("got %q, %v", got, err)
	}
}
