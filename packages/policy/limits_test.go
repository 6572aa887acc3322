package policy_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAManifestHasUpTo32Doors(t *testing.T) {
	manifest := func(n int) string {
		hash, doors := "sha256:"+strings.Repeat("a", 64), make([]string, n)
		for i := range doors {
			doors[i] = fmt.Sprintf(`{"name":"sharness.door%d","exec":"door","accepts":%q,"emits":%[2]q,"mode":"live","rows":[]}`, i, hash)
		}
		return `{"pbp":1,"level":2,"id":"app","app":{"rows":[]},"edges":[],"doors":[` + strings.Join(doors, ",") + `]}`
	}
	mustParse(t, "manifest.json", manifest(32))
	wantRefusal(t, parseError("manifest.json", manifest(33)), "more than 32 doors")
}
