package sandbox

import (
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func (f *files) addReviews() error {
	for _, m := range f.confinement.Mounts {
		if m.Kind != policy.MountReview {
			continue
		}
		for _, at := range f.paths.Meanings(m.Path) {
			if err := f.addReview(m, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *files) addReview(m policy.Mount, at string) error {
	s := subject{m.Kind, m.Path}
	p, err := f.paths.Resolve(at)
	if err != nil && (isLinkError(err) || !hostpath.Missing(err) || f.tree.InWritable(p.Real)) {
		return fmt.Errorf("%q cannot be put under review: %w", m.Path, err)
	}
	f.reviewed = append(f.reviewed, p.Real)
	if f.traits.NoReview != "" {
		f.cannotHold(s, policy.Row{Op: policy.OpReview, Resource: m.Path}.String(), f.traits.NoReview)
		return nil
	}
	f.holds[s] = policy.Hold{HeldBy: "overlayfs", Barrier: policy.Boundary}
	if rights, shown := f.tree.Shows(p.Real); shown && f.tree.InWritable(p.Real) { // so that the folders above it are pinned
		f.tree[p.Real] = spec.Mount{Kind: spec.Bind, Path: p.Real, Source: p.Real, Dir: p.Mode.IsDir(), Rights: rights}
		f.holds[s] = policy.Hold{HeldBy: "overlayfs", Barrier: policy.Setting, Note: heldByMask.Note}
	}
	return nil
}
