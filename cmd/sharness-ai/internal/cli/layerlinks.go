package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// places is one look at this host's paths, so that a link cannot change between
// being followed and being checked.
type places struct{ hostpath.Resolver }

func placesOf(host launcher.Host) places { return places{host.Paths.Remembering()} }

// real follows every link, trusted or not. The launch refuses a grant that leads
// through an untrusted one, and checkLayers a layer that does.
func (p places) real() narrow.Real {
	if p.Home == "" {
		return nil
	}
	p.Written = nil
	return func(path string) string {
		found, _ := p.Resolve(path) // where it is, or would be
		return cmp.Or(found.Real, p.Expand(path))
	}
}

// checkLayers refuses a layer that allows a path through a link which an app could
// have made, or which came with the workspace: the link would move the ceiling.
func (p places) checkLayers(c chain.Chain) error {
	m, real, earlier := chain.Body[*policy.Manifest](c), p.real(), p.Written
	if m == nil || m.Layers == nil || real == nil {
		return nil
	}
	writable := map[string]bool{}
	for _, path := range chain.Writable(m) {
		writable[real(path)] = true
	}
	if m.App.Workspace != "" {
		writable[real(m.App.Workspace)] = true
	}
	p.Written = func(dir string) bool { return writable[dir] || earlier != nil && earlier(dir) }
	for _, l := range m.Layers {
		for _, path := range chain.LayerPaths(c.Doors(), l) {
			if _, err := p.Resolve(path); errors.As(err, new(*hostpath.LinkError)) {
				return fmt.Errorf("the layer %s allows %s, but %w", l.Name, path, err)
			}
		}
	}
	return nil
}
