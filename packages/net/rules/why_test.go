package netrules

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// An address that only looks public: the door gives it to no wildcard.
const sharedAddress = "100.64.0.1"

func siteRow(host string) policy.Row {
	return netsite.Site{Host: host, Port: 443, Op: netsite.OpTLS}.Row()
}

func TestWhyCountsAddressesAsTheDoorDoes(t *testing.T) {
	for _, c := range []struct {
		row, subject string
		allowed      bool
	}{
		{"*", "8.8.8.8", true}, {"*", sharedAddress, false}, {"*", "168.63.129.16", false}, {"*", "localhost", false},
		{sharedAddress, sharedAddress, true}, {"*.a.test", "b.a.test", true}, {"*.a.test", "a.test", false}, {"127.0.0.1", "localhost", true},
	} {
		got, ok := Vocabulary{}.Decide(c.subject, policy.Door{Rows: []policy.Row{siteRow(c.row)}}, nil)
		if !ok || got.Allowed != c.allowed || c.allowed && *got.Row != siteRow(c.row) {
			t.Errorf("%s under %s: got %+v", c.subject, c.row, got)
		}
	}
}

func TestALayersWildcardAdmitsOnlyWhatTheDoorWouldReachByIt(t *testing.T) {
	layer := []policy.Row{siteRow("*")}
	for host, want := range map[string]int{"8.8.8.8": 1, sharedAddress: 0, "10.0.0.1": 0, "168.63.129.16": 0} {
		if parts := (Vocabulary{}).Meet(layer, []string{policy.RoleApp}, siteRow(host)); len(parts) != want {
			t.Errorf("of %s the layer leaves %v", host, parts)
		}
	}
}
