package discover

import (
	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// forApp keeps the programs and sites of g the app's, where they would be the commands'.
func (f *finder) forApp(g policy.Grants) policy.Grants {
	own := bashrules.AppOnly{Exec: g.Files.Exec}
	if g.Network != nil {
		own.Sites = g.Network.Sites
	}
	if bashrules.Exclusive(f.profile) && len(own.Exec)+len(own.Sites) > 0 {
		g.Network = nil
		bashrules.CommandsKey.Set(&g.Keys, &bashrules.Commands{App: own})
	}
	return g
}
