package discover

import (
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// exclusive reports whether the profile's grants are for the bash door's commands.
func (f *finder) exclusive() bool { return f.profile.Commands != nil && f.profile.Commands.Exclusive }

// forApp keeps the programs and sites of g the app's, where they would be the commands'.
func (f *finder) forApp(g policy.Grants) policy.Grants {
	own := policy.AppOnly{Exec: g.Files.Exec}
	if g.Network != nil {
		own.Sites = g.Network.Sites
	}
	if f.exclusive() && len(own.Exec)+len(own.Sites) > 0 {
		g.Commands, g.Network = &policy.Commands{App: own}, nil
	}
	return g
}
