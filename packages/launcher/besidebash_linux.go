package launcher

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// holdBesideBash says whether an app that shares its grants with the commands needs
// the door to run them. It does if it can run only single programs of its own, as
// it can with exclusive grants.
func (b *binding) holdBesideBash() policy.Hold {
	open := policy.Hold{Barrier: policy.Setting, Note: `the app can run programs without the door, unless the grants are "exclusive"`}
	m := chain.Body[*policy.Manifest](b.chain)
	if m == nil || len(m.Commands) == 0 || m.App.ExecReadable {
		return open
	}
	var theirs []os.FileInfo
	for _, profile := range m.Commands {
		theirs = slices.AppendSeq(theirs, maps.Values(b.programs(profile.Sandbox)))
	}
	var own []string
	for path, program := range b.programs(m.App) {
		if program.IsDir() || slices.ContainsFunc(theirs, func(t os.FileInfo) bool { return os.SameFile(program, t) }) {
			return open
		}
		own = append(own, path)
	}
	if slices.Sort(own); b.host.Bare {
		return policy.Hold{Barrier: policy.Setting, Note: loaderNote}
	} else if own == nil {
		return policy.Hold{Barrier: policy.Boundary}
	}
	return policy.Hold{Barrier: policy.Boundary, Note: "the app itself runs only " + strings.Join(own, ", ")}
}

// programs returns the files and folders of this host that a sandbox's rows let it run.
func (b *binding) programs(app policy.App) map[string]os.FileInfo {
	found := map[string]os.FileInfo{}
	for _, row := range app.Rows {
		if row.Op != policy.OpExec {
			continue
		}
		if info, err := os.Stat(b.host.Paths.Expand(row.Resource)); err == nil {
			found[row.Resource] = info
		}
	}
	return found
}
