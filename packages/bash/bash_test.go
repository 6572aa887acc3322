package bash

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestVectors(t *testing.T) { doortest.Conform(t, Door(), "", vectors) }

func TestARowThatCannotBeHeldStopsTheNode(t *testing.T) {
	for _, row := range []policy.Row{
		{Resource: "/build", Op: bashrules.OpRun, Where: &policy.Where{RefuseSecrets: true}},
		{Resource: "/", Op: bashrules.OpRun},
		{Resource: "/build", Op: policy.OpAny},
		{Resource: "/bin/sh", Op: policy.OpExec, Where: &policy.Where{Never: true}},
		{Resource: "git push", Op: bashrules.OpArgs},
		{Resource: "git 'push'", Op: bashrules.OpArgs, Where: &policy.Where{Never: true}},
	} {
		if _, err := compile(door.Setup{Policy: wire.DoorPolicy{Rows: []policy.Row{row}}}); err == nil {
			t.Errorf("%s was taken", row)
		}
	}
}

func TestThePersonSeesTheWholeCommandOrIsNotAsked(t *testing.T) {
	n := doortest.Start(t, Door(), doortest.Options{
		Rows: []policy.Row{{Resource: "/admin", Op: bashrules.OpRun, Where: &policy.Where{Approval: true}}},
		Ask:  func(_ context.Context, q approval.Question) bool { return strings.HasSuffix(q.Detail, `"yes"]`) },
	})
	const allowed = http.StatusNotImplemented // there is no launcher to start it
	shownAs := func(size int) string { return `"` + strings.Repeat("x", size-len(`["echo" "" "yes"]`)) + `","yes"` }
	for args, want := range map[string]int{`"yes"`: allowed, `"no"`: http.StatusForbidden, shownAs(4000): allowed, shownAs(4001): http.StatusForbidden} {
		if status, answer := n.Call(http.MethodPost, "/v0/run", `{"args":["echo",`+args+`]}`); status != want {
			t.Errorf("%.20s: %d %s, want %d", args, status, answer, want)
		}
	}
}

func TestTheLimitsOfARequest(t *testing.T) {
	started, d := make(chan struct{}), Door()
	d.Open = func(setup door.Setup) (door.Service, error) {
		setup.Start = func(ctx context.Context, _ string, _ startup.Command) (*startup.Process, error) {
			started <- struct{}{}
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return open(setup)
	}
	n := doortest.Start(t, d, doortest.Options{Rows: []policy.Row{{Resource: "/build", Op: bashrules.OpRun}}})
	const command = `{"args":["true"]}`
	for range maxRunning {
		ended := make(chan error, 1)
		go func() {
			response, err := n.App.Do(t.Context(), http.MethodPost, "/v0/run", strings.NewReader(command))
			if err == nil {
				err = errors.Join(errors.New(response.Status), response.Body.Close())
			}
			ended <- err
		}()
		select {
		case <-started:
		case err := <-ended:
			t.Fatal(err)
		}
	}
	if status, answer := n.Call(http.MethodPost, "/v0/run", command); status != http.StatusTooManyRequests {
		t.Errorf("one more: %d %s", status, answer)
	}
	for over, want := range []int{http.StatusNotFound, http.StatusRequestEntityTooLarge} {
		size := 1<<20 + over
		if status, answer := n.Call(http.MethodPost, "/v0/stdin/none", strings.Repeat("x", size)); status != want {
			t.Errorf("%d bytes of input: %d %s", size, status, answer)
		}
	}
}
