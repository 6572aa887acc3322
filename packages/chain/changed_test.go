package chain

import (
	"slices"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestChangedDataIsWhatWasAddedRemovedOrChanged(t *testing.T) {
	kept := policy.Builtins{"same": []byte(`{"a":[1,2]}`), "changed": []byte(`{"a":1}`), "removed": []byte(`{}`)}
	today := policy.Builtins{"same": []byte("{\n  \"a\": [1, 2]\n}\n"), "changed": []byte(`{"a":2}`), "added": []byte(`{}`)}
	if got := differences(kept, today); !slices.Equal(got, []string{"added", "changed", "removed"}) {
		t.Errorf("the differences are %v", got)
	}
}
