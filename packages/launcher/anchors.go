package launcher

import (
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// PathsFor returns the resolver for a chain. What a layer takes away at "." it also
// takes away in the workspace, or a launch from elsewhere would escape it.
func (h Host) PathsFor(c chain.Chain) hostpath.Resolver {
	paths := h.Paths
	if m := chain.Body[*policy.Manifest](c); m != nil && m.App.Workspace != "" {
		workspace, _ := paths.Resolve(m.App.Workspace) // the launch refuses a bad one
		if dir, _ := paths.Resolve("."); dir.Real != workspace.Real {
			paths.Workspace, paths.InWorkspace = workspace.Real, narrow.RelativeMasks(m)
		}
	}
	return paths
}
