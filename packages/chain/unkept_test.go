package chain

import (
	"slices"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestUnkeptDataIsWhatWasAddedRemovedOrChanged(t *testing.T) {
	kept := policy.Stock{"same": []byte(`{"a":[1,2]}`), "changed": []byte(`{"a":1}`), "removed": []byte(`{}`)}
	today := policy.Stock{"same": []byte("{\n  \"a\": [1, 2]\n}\n"), "changed": []byte(`{"a":2}`), "added": []byte(`{}`)}
	if got := differences(kept, today); !slices.Equal(got, []string{"added", "changed", "removed"}) {
		t.Errorf("the differences are %v", got)
	}
}
