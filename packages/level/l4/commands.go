package l4

import (
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// keepForApp makes the preset's hosts and variables the app's alone, under a
// profile whose grants are the commands'. sites and env count those that come first.
func keepForApp(g *policy.Grants, sites, env int) {
	if g.Commands == nil || !g.Commands.Exclusive {
		return
	}
	g.Env, g.Commands.App.Env = g.Env[:env:env], g.Env[env:]
	g.Network.Sites, g.Commands.App.Sites = g.Network.Sites[:sites:sites], g.Network.Sites[sites:]
}
