package sandbox

import (
	"fmt"
	"os"
	"path"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// mcpServer is the one client that is not part of this binary.
const mcpServer = "sharness-ai-mcp"

// addSelf puts this binary in the session folder, unless it has been removed.
func (f *files) addSelf(session string) error {
	self, err := os.Readlink(spec.SelfExe)
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	if hostfs.Exists(self) {
		at := path.Join(session, "bin", "sharness-ai")
		f.tree[at] = spec.Mount{Kind: spec.Bind, Path: at, Source: self, Rights: spec.Exec | spec.Load}
		if shell := path.Join(session, "bin", "bash"); f.confinement.DoorShell { // the shell, not the door
			f.tree[shell] = spec.Mount{Kind: spec.Bind, Path: shell, Source: self, Rights: spec.Exec | spec.Load}
		}
		f.addMCPServer(path.Dir(at), self)
	}
	return nil
}

// addMCPServer puts it in the folder bin, if it is installed beside self. One that
// an app could have written is passed over: it would be a program of the app's choice.
func (f *files) addMCPServer(bin, self string) {
	beside := path.Join(path.Dir(self), mcpServer)
	if !hostfs.Exists(beside) {
		return
	}
	if p, err := f.paths.Resolve(beside); err == nil && p.Mode.IsRegular() && p.Mode&0o111 != 0 && !f.paths.Tainted(p.Real) {
		at := path.Join(bin, mcpServer)
		f.tree[at] = spec.Mount{Kind: spec.Bind, Path: at, Source: p.Real, Rights: spec.Exec | spec.Load}
	}
}
