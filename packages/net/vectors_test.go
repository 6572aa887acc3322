package netdoor_test

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestVectors(t *testing.T) {
	w := new(world)
	node := netdoor.New("sharness.net.test", policy.Twin, []byte("{}"), w)
	doortest.Conform(t, node, "", node.Vectors)
	if w.calls != nil {
		t.Errorf("a check reached the target: %q", w.calls)
	}
}
