package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
)

func (p *Plan) bindWorkspace() error {
	if p.confinement.Workspace == "" {
		return nil
	}
	workspace, err := p.host.Paths.Resolve(p.confinement.Workspace)
	home, _ := p.host.Paths.Resolve("~") // where it is, or would be
	switch name := p.host.Paths.Expand(p.confinement.Workspace); {
	case hostpath.Missing(err) && !isLinkError(err):
		return fmt.Errorf("the workspace %q does not exist", name)
	case err != nil:
		return fmt.Errorf("the workspace cannot be used: %w", err)
	case !workspace.Mode.IsDir():
		return fmt.Errorf("the workspace %q is not a folder", name)
	case workspace.Real == "/":
		return fmt.Errorf("the workspace %q is the root of the file system, which would hand over everything; use a project's folder", name)
	case policy.Within(home.Real, workspace.Real):
		return fmt.Errorf("the workspace %q contains your home folder, with its keys and settings; use a project's folder", name)
	case policy.Within(p.host.State, workspace.Real), policy.Within(workspace.Real, p.host.State):
		return fmt.Errorf("the workspace %q overlaps SHarness's own state in %q, which holds audit logs and private homes", name, p.host.State)
	}
	p.workspace = workspace.Real
	return nil
}

// lastingHome returns the host's folder that is the private home.
func (p *Plan) lastingHome() string {
	if name := p.confinement.Home.Name; name != "" {
		return filepath.Join(p.host.Homes, "named-"+name)
	}
	home := p.homeOf(cmp.Or(p.host.HomeOf, p.workspace))
	dir, _ := p.host.Paths.Resolve(".") // one that is gone has no home
	if other := p.homeOf(dir.Real); policy.Within(dir.Real, p.workspace) && other != home && hostfs.Exists(other) {
		p.notes = append(p.notes, fmt.Sprintf("the workspace has a private home of its own; the sign-ins and conversations of %s are in %s, which --workspace . uses", dir.Real, other))
	}
	return home
}

func (p *Plan) homeOf(folder string) string {
	digest := sha256.Sum256([]byte(p.host.ID + "\x00" + folder))
	readable := strings.Map(func(r rune) rune {
		if r < '-' || r > 'z' || r == '/' {
			return '_'
		}
		return r
	}, p.host.ID)
	return filepath.Join(p.host.Homes, "own-"+readable[:min(len(readable), 64)]+"-"+hex.EncodeToString(digest[:12]))
}
