package launcher

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// plans answers for several sandboxes together.
type plans []*sandbox.Plan

// everyone returns the app's plan and its commands', since it directs them.
func (b *binding) everyone() plans { return append(plans{b.app}, b.commands...) }

// writable returns all that the app can write, by itself or through a door.
func (b *binding) writable() []string {
	paths := b.everyone().Writable()
	for _, n := range b.nodes {
		paths = append(paths, n.plan.Writable()...)
	}
	return paths
}

func (all plans) Reach(path string) (sum sandbox.Reach) {
	for _, p := range all {
		r := p.Reach(path)
		sum.Read, sum.Write = sum.Read || r.Read, sum.Write || r.Write
		sum.WriteBeneath, sum.InWritable = sum.WriteBeneath || r.WriteBeneath, sum.InWritable || r.InWritable
	}
	return sum
}

func (all plans) Writable() (paths []string) {
	for _, p := range all {
		paths = append(paths, p.Writable()...)
	}
	return paths
}

func (all plans) CanWrite(path string) bool {
	return slices.ContainsFunc(all, func(p *sandbox.Plan) bool { return p.CanWrite(path) })
}
