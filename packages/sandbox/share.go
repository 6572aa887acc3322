package sandbox

import "github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"

// SharedFolder is where [Plan.Share] mounts. It lies directly in the root, where a mount point can be made whatever is granted.
const SharedFolder = "/.sharness-held"

// Share shows the command a real folder of the caller's, read-only, and returns its path
// inside. The folder may lie in [Host.State]. It has copies of what was in the folder like,
// so it can be read and run only as far as that can. Without like, it can be read.
func (p *Plan) Share(folder, like string) string {
	rights := spec.Read
	if like != "" {
		granted, _ := p.tree.Shows(like)
		rights = granted & (spec.Read | spec.Exec | spec.Load)
	}
	if rights == 0 {
		return ""
	}
	return p.backend.Share(&p.spec, spec.Mount{Kind: spec.Bind, Path: SharedFolder, Source: folder, Dir: true, Rights: rights, Create: true})
}
