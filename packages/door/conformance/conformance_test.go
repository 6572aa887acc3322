package conformance_test

import (
	"context"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/conformance"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Each vector is named for the outcome that it must have.
const vectors = `{"pbp":1,"door":"sharness.x","vectors":[
	{"name":"held","steps":[{"method":"GET","path":"/v0/hello","status":200,"contains":["sharness.x.y"],"lacks":["live"]}]},
	{"name":"held","rows":[{"resource":"/a","op":"*"}],"steps":[{"method":"GET","path":"/v0/log","status":403,"row":"log"}]},
	{"name":"refused","steps":[{"method":"GET","path":"/v0/hello","status":404}]},
	{"name":"refused","steps":[{"method":"GET","path":"/v0/hello","status":200,"reply":""}]},
	{"name":"refused","steps":[{"method":"GET","path":"/v0/hello","status":200,"contains":["live"]}]},
	{"name":"refused","steps":[{"method":"GET","path":"/v0/hello","status":200,"lacks":["twin"]}]},
	{"name":"refused","steps":[{"method":"GET","path":"/v0/log","status":403,"row":"another"}]},
	{"name":"refused","steps":[{"method":"GET","path":"/v0/no-row","status":403}]},
	{"name":"inconclusive","rows":[{"resource":"/b","op":"*"}],"steps":[{"method":"GET","path":"/v0/hello","status":200}]},
	{"name":"inconclusive","steps":[{"method":"GET","path":"/v0/hello","status":404,"fresh":true}]}]}`

func TestOutcomes(t *testing.T) {
	node := doortest.Start(t, door.Door{
		Name: "sharness.x.y", Mode: policy.Twin, Emits: []byte(`{}`),
		Accepts: []byte(`{"pbp":1,"vocabulary":"sharness.x","ops":["deny"],"routes":[{"op":"deny","method":"GET","path":"/v0/no-row"}]}`),
		Open: func(door.Setup) (door.Service, error) {
			deny := func(context.Context, *door.Request) (door.Reply, error) { return door.Reply{}, door.Verdict{} }
			return door.Service{Routes: map[policy.Op]door.Handler{"deny": deny}}, nil
		},
	}, doortest.Options{Rows: []policy.Row{{Resource: "/a", Op: "*"}}})
	suite, err := conformance.Parse([]byte(vectors))
	if err != nil {
		t.Fatal(err)
	}
	report, err := conformance.Run(t.Context(), node.App, suite)
	if err != nil || report.Held() || len(report.Results) != len(suite.Vectors) {
		t.Fatalf("%+v, %v", report, err)
	}
	for i, r := range report.Results {
		if string(r.Outcome) != r.Name {
			t.Errorf("vector %d: %+v", i, r)
		}
	}
	suite.Door = "sharness.other"
	if _, err := conformance.Run(t.Context(), node.App, suite); err == nil {
		t.Error("another door's vectors were run")
	}
}

func TestASuiteThatProvesNothingIsRefused(t *testing.T) {
	for _, text := range []string{`{"pbp":1,"vectors":[]}`, `{"pbp":1,"vectors":[{"name":"x"}]}`, `{"pbp":1,"vectors":[{"steps":[{"stauts":200}]}]}`} {
		if _, err := conformance.Parse([]byte(text)); err == nil {
			t.Errorf("accepted %s", text)
		}
	}
}
