package cli

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/nodes"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestTheMapCallsADoorReadyOnlyWithALiveTarget(t *testing.T) {
	var got strings.Builder
	err := frontend.WriteTable(&got, doorMap([]nodes.Component{
		{Name: "sharness.a.x", Door: "a", Mode: policy.Live, Status: nodes.Installed},
		{Name: "sharness.b.x", Door: "b", Mode: policy.Live, Status: nodes.Missing},
		{Name: "sharness.b.x.twin", Door: "b", Mode: policy.Twin, Status: nodes.Bundled},
		{Name: "sharness.kms", Door: "kms", Mode: policy.Live, Status: nodes.Bundled},
		{Name: "sharness.z.x", Door: "z", Mode: policy.Live, Status: nodes.Missing},
	}, "kms", true))
	const want = `  app ─┬─► a    ready          x
       ├─► b    twin only      x (missing), x.twin
       └─► z    not installed  x (missing)
  doors ─► kms  ready
`
	if err != nil || got.String() != want {
		t.Errorf("got\n%s(error: %v)", &got, err)
	}
}
