package spec

import (
	"slices"
	"testing"
)

func TestAboveEndsForEveryPath(t *testing.T) {
	for p, want := range map[string][]string{
		"/": nil, "/a/b": {"/a", "/"}, "//": {"/"},
		".": nil, "": {"."}, "a/b": {"a", "."}, "../a": {"..", "."},
	} {
		if got := slices.Collect(Above(p)); !slices.Equal(got, want) {
			t.Errorf("above %q: got %q, want %q", p, got, want)
		}
	}
}
