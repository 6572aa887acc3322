package sandbox

import (
	"path"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// companion is the one client that is not part of this binary.
const companion = "sharness-ai-mcp"

// addCompanion puts it in the folder bin, if it is installed beside self. One that
// an app could have written is passed over: it would be a program of the app's choice.
func (f *files) addCompanion(bin, self string) {
	beside := path.Join(path.Dir(self), companion)
	if !exists(beside) {
		return
	}
	if p, err := f.paths.Resolve(beside); err == nil && p.Mode.IsRegular() && p.Mode&0o111 != 0 && !f.paths.Tainted(p.Real) {
		at := path.Join(bin, companion)
		f.tree[at] = spec.Mount{Kind: spec.Bind, Path: at, Source: p.Real, Rights: spec.Exec | spec.Load}
	}
}
