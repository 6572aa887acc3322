package l5

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Trace takes a pointer into what intent compiles to, and returns a pointer to
// the words of intent that caused that value.
func Trace(intent *policy.Intent, pointer string) string {
	key := strings.TrimPrefix(pointer, "/blanks")
	switch key {
	case "/id":
		return "/contain/agent"
	case "/memory_mb", "/pids", "/seconds":
		return "/contain/budget" + key
	}
	if b := intent.Contain.Budget; b != nil && b.Keys[strings.TrimPrefix(key, "/")] != nil {
		return "/contain/budget" + key
	}
	if strings.HasPrefix(key, "/with/") { // fragments pass down unchanged
		return pointer
	}
	sites := intent.Contain.Sites
	if n, err := strconv.Atoi(strings.TrimPrefix(key, "/sites/")); err == nil && n < len(sorted(sites)) {
		return fmt.Sprintf("/contain/sites/%d", slices.Index(sites, sorted(sites)[n]))
	}
	return "/contain" + key
}
