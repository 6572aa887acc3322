package chain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

func TestLayersAreComparedAtUpTo1024Paths(t *testing.T) {
	for n, fits := range map[int]bool{1024: true, 1025: false} {
		rows := make([]string, n)
		for i := range rows {
			rows[i] = fmt.Sprintf("{resource: ./p%d, op: read}", i)
		}
		whole := mustCompile(t, "pbp: 1\nlevel: 2\nid: a\ndoors: []\nedges: []\napp: {rows: ["+strings.Join(rows, ", ")+"]}\n")
		layer := mustCompile(t, "pbp: 1\nlevel: 2\nid: a\ndoors: []\nedges: []\napp: {rows: ["+rows[0]+"]}\n")
		c, err := chain.Options{Layers: []policy.Layer{narrow.Whole("org", chain.Body[*policy.Manifest](layer))}}.Compile(whole[0])
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.Wider(whole); (err == nil) != fits || !fits && !strings.Contains(err.Error(), "at most 1024 paths") {
			t.Errorf("%d paths: %v", n, err)
		}
	}
}
