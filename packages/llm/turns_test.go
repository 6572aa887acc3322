package llm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/rules"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// waiting is a target that answers nothing until its request ends.
type waiting struct {
	calls atomic.Int64
	// reads says that it takes each body at once.
	reads bool
}

func (w *waiting) Send(ctx context.Context, r Request) (Reply, error) {
	w.calls.Add(1)
	if w.reads {
		_, _ = io.Copy(io.Discard, r.Body)
	}
	<-ctx.Done()
	return Reply{Status: http.StatusTooManyRequests, Body: http.NoBody}, nil
}

func budgeted(t *testing.T, budget int64, target Target) *gate {
	set, err := rules.Compile([]policy.Row{{Resource: "/", Op: llmrules.OpTokens, Where: &policy.Where{Total: &policy.Total{Max: budget}}}}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return newGate(set, target, nil, nil)
}

func (g *gate) post(ctx context.Context, path string, from io.Reader, length int64) error {
	x := &exchange{gate: g, begin: func(int, http.Header) {}, write: func([]byte) error { return nil }}
	x.endpoint, _ = locate(http.MethodPost, path, nil)
	return x.run(ctx, from, length, noDeadline)
}

// atOnce returns how many of six equal calls are let through together, and checks that all get a turn.
func atOnce(t *testing.T, target *waiting, budget int64, path, body string) (together int64) {
	synctest.Test(t, func(t *testing.T) {
		g := budgeted(t, budget, target)
		for range 6 {
			go func() { _ = g.post(t.Context(), path, strings.NewReader(body), int64(len(body))) }()
		}
		synctest.Wait()
		together = target.calls.Load()
		time.Sleep(7 * g.rules.Wait)
		if target.calls.Load() != 6 {
			t.Errorf("%d of 6 calls had their turn", target.calls.Load())
		}
	})
	return together
}

func TestACallOfUnknownCostHoldsTheWholeBudget(t *testing.T) {
	for members, want := range map[string]int64{
		`"system":"text"`:           6,
		`"tools":[{"name":"read"}]`: 5,
		`"context_management":{"edits":[{"type":"clear_thinking_20251015"}]}`: 6,
		`"context_management":{"edits":[{"type":"compact_20260112"}]}`:        1,
		`"tools":[{"type":"web_search_20250305","name":"web_search"}]`:        1,
		`"messages":[{"role":"user","content":[{"type":"document"}]}]`:        1,
		`"thread":{"previous_message_id":"x"}`:                                1,
		`"fallbacks":"default"`:                                               1,
	} {
		if got := atOnce(t, new(waiting), 5000, "/v1/messages", `{"model":"m","max_tokens":10,`+members+"}"); got != want {
			t.Errorf("%s: %d calls at once, want %d", members, got, want)
		}
	}
	for members, want := range map[string]int64{
		`"max_output_tokens":10`:                            6,
		`"max_output_tokens":2000`:                          3,
		`"max_tokens":10`:                                   1,
		`"max_output_tokens":10,"previous_response_id":"r"`: 1,
		`"max_output_tokens":10,"input":[{"id":"stored"}]`:  1,
	} {
		if got := atOnce(t, new(waiting), 5000, "/v1/responses", `{"model":"m",`+members+"}"); got != want {
			t.Errorf("%s: %d calls at once, want %d", members, got, want)
		}
	}
}

func TestABodyTakesRoomOnlyUntilItIsSent(t *testing.T) {
	body := `{"model":"m","max_tokens":1}` + strings.Repeat(" ", 10<<20)
	for reads, want := range map[bool]int64{false: 3, true: 6} {
		if got := atOnce(t, &waiting{reads: reads}, 1<<40, "/v1/messages", body); got != want {
			t.Errorf("a target that reads (%v) had %d at once, want %d", reads, got, want)
		}
	}
}

func TestRequestsPastTheLimitsAreRefusedAtOnce(t *testing.T) {
	const small = `{"model":"m","max_tokens":1}`
	for length, most := range map[int64]int{int64(len(small)): maxRequests, maxRequest: maxWaiting / maxRequest} {
		synctest.Test(t, func(t *testing.T) {
			g := budgeted(t, 1<<40, new(waiting))
			var refused atomic.Int64
			ctx, leave := context.WithCancel(t.Context())
			stalled, rest := io.Pipe()
			for range most + 1 {
				go func() {
					if errors.Is(g.post(ctx, "/v1/messages", io.MultiReader(strings.NewReader(small), stalled), length), errBusy) {
						refused.Add(1)
					}
				}()
			}
			synctest.Wait()
			if refused.Load() != 1 {
				t.Errorf("of %d requests of %d bytes, %d are refused", most+1, length, refused.Load())
			}
			leave()
			rest.Close()
			synctest.Wait()
			if g.room.requests.Load()+g.room.waiting.Load() != 0 || !g.room.held.TryAcquire(maxHeld) {
				t.Error("requests that have ended still take room")
			}
		})
	}
}
