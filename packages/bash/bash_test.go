package bash

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestVectors(t *testing.T) { doortest.Conform(t, Door(), "", vectors) }

func TestARowThatCannotBeHeldStopsTheNode(t *testing.T) {
	for _, row := range []policy.Row{
		{Resource: "/build", Op: policy.OpRun, Where: &policy.Where{RefuseSecrets: true}},
		{Resource: "/", Op: policy.OpRun},
		{Resource: "/build", Op: policy.OpAny},
		{Resource: "/bin/sh", Op: policy.OpExec, Where: &policy.Where{Never: true}},
		{Resource: "git push", Op: policy.OpArgs},
		{Resource: "git 'push'", Op: policy.OpArgs, Where: &policy.Where{Never: true}},
	} {
		if _, err := compile(door.Setup{Policy: policy.DoorPolicy{Rows: []policy.Row{row}}}); err == nil {
			t.Errorf("%s was taken", row)
		}
	}
}

func TestThePersonSeesTheWholeCommandOrIsNotAsked(t *testing.T) {
	n := doortest.Start(t, Door(), doortest.Options{
		Rows: []policy.Row{{Resource: "/admin", Op: policy.OpRun, Where: &policy.Where{Approval: true}}},
		Ask:  func(_ context.Context, q approval.Question) bool { return strings.Contains(q.Detail, `"yes"`) },
	})
	const allowed = http.StatusNotImplemented // there is no launcher to start it
	for args, want := range map[string]int{`"yes"`: allowed, `"no"`: http.StatusForbidden, `"yes","` + strings.Repeat("x", maxShown) + `"`: http.StatusForbidden} {
		if status, answer := n.Call(http.MethodPost, "/v0/run", `{"args":["echo",`+args+`]}`); status != want {
			t.Errorf("%.20s: %d %s, want %d", args, status, answer, want)
		}
	}
}
