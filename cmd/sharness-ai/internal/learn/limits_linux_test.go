package learn

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

func TestOneRunAddsAThousandEntries(t *testing.T) {
	r, _ := run(t)
	for n, incomplete := range map[int]bool{1000: false, 1001: true} {
		r.Result.Attempts = nil
		for i := range n { // none is dialled
			r.Result.Attempts = append(r.Result.Attempts, attempt.Attempt{Kind: attempt.Connect, Path: fmt.Sprint("93.184.215.14:", 20000+i)})
		}
		if p := Propose(r, policy.Grants{}); len(p.Added) != 1000 || p.Incomplete != incomplete {
			t.Errorf("of %d it adds %d, and incomplete is %v", n, len(p.Added), p.Incomplete)
		}
	}
}

func TestAFullListOfRefusalsOrAttemptsIsIncomplete(t *testing.T) {
	r, _ := run(t)
	for n, incomplete := range map[int]bool{100: true, 99: false} { // a launch returns no 101st
		r.Result.Refused = make([]audit.Entry, n)
		if Propose(r, policy.Grants{}).Incomplete != incomplete {
			t.Errorf("with %d refusals, incomplete is not %v", n, incomplete)
		}
	}
	r.Result.Refused, r.Result.Attempts = nil, []attempt.Attempt{{Kind: attempt.Lost}}
	if !Propose(r, policy.Grants{}).Incomplete {
		t.Error("lost attempts go unsaid")
	}
}

func TestAFolderTooLargeToSearchMayHoldCredentials(t *testing.T) {
	r, home := run(t, "three/a", "three/b", "three/c", "four/a", "four/b", "four/c", "four/d")
	if why := r.places().search(home+"/three", 3); why != "" {
		t.Errorf("at the limit: %s", why)
	}
	if why := r.places().search(home+"/four", 3); !strings.Contains(why, "too many files") {
		t.Errorf("past it: %q", why)
	}
}
