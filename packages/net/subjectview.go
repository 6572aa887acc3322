package netdoor

import (
	"cmp"
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stubdns"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// subjectView is one subject's view of the plain faces: the app's, or its commands'.
type subjectView struct {
	subject   string
	table     *sitetable.Table
	addresses *stubdns.AddressTable
}

func newViews(tables sitetable.Tables, learning bool) map[string]*subjectView {
	views := map[string]*subjectView{}
	for _, subject := range []string{policy.RoleApp, netrules.CommandsRole} {
		table := tables.For(subject)
		views[subject] = &subjectView{subject, table, stubdns.NewAddressTable(table)}
		views[subject].addresses.Open = learning
	}
	return views
}

func (g *gate) viewOf(socket door.Socket) (*subjectView, error) {
	if s := g.views[cmp.Or(socket.Subject, policy.RoleApp)]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("it has no plain faces for %s", socket.Subject)
}
