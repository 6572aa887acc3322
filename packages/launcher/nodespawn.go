package launcher

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

const maxDiagnostics = 2048

func (n *node) spawn() (err error) {
	s, role := n.session, n.Door.Role()
	config := startup.Config{
		Session: s.name, Role: role, Manifest: s.mechanisms.Manifest, Identity: s.identities[role], Root: n.Door.Root,
		Policy: wire.DoorPolicy{PBP: policy.Version, ID: s.mechanisms.ID, Rows: n.Door.Rows},
	}
	for _, e := range s.mechanisms.Edges {
		if e.To == role {
			config.Peers = append(config.Peers, e.From)
		} else if e.From == role {
			config.Calls = append(config.Calls, e.To)
		}
	}
	config.StandIns, config.Commands = s.report.standIns(n.Door), n.commandRoles()
	var more []*os.File
	if h, ok := n.hook.(hook.Configurer); ok {
		config.Extra, more, err = h.Configure()
		defer closeAll(more)
		if err != nil {
			return err
		}
	}
	link, files, err := startup.NewLink(config, startup.Events{Audit: s.record, Ask: s.ask, Call: n.call})
	if err != nil {
		return err
	}
	defer files.Close()
	n.link = link
	diagnostics, stderr, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stderr.Close()
	n.box, err = n.plan.Build(sandbox.Command{
		Program: n.program, Args: append([]string{n.Door.Exec}, n.Door.Args...), Env: []string{startup.Env + "=1"},
		Files: append([]*os.File{blocking(files.Stdin), blocking(files.Stdout), blocking(stderr), files.Sockets}, more...),
		Alone: true, UID: n.ownUID(),
	})
	if err == nil {
		err = n.box.Start(nil)
	}
	if err != nil {
		stderr.Close()
		return withDiagnostics(err, diagnostics)
	}
	n.ended = make(chan string, 1)
	go func() { n.ended <- exitMessage(diagnostics, n.box) }()
	return nil
}

// ownUID is 0 for a node that needs the caller's files, which keeps the caller's user.
func (n *nodePlan) ownUID() int {
	if n.Door.Root != "" || len(n.Door.Needs) > 0 {
		return 0
	}
	return sandbox.SpareUID(n.program, n.Door.Role())
}

// withDiagnostics adds the first line that a sandbox wrote before it failed to start its node.
func withDiagnostics(err error, diagnostics *os.File) error {
	defer diagnostics.Close()
	_ = diagnostics.SetReadDeadline(time.Now().Add(200 * time.Millisecond)) // the process may still have the pipe
	said, _ := io.ReadAll(io.LimitReader(diagnostics, maxDiagnostics))
	if line, _, _ := strings.Cut(strings.TrimSpace(string(said)), "\n"); line != "" {
		return fmt.Errorf("%w: %s", err, line)
	}
	return err
}

// blocking returns f as programs in other languages expect a standard stream to be.
func blocking(f *os.File) *os.File {
	f.Fd()
	return f
}

func exitMessage(diagnostics *os.File, box *sandbox.Sandbox) string {
	defer diagnostics.Close()
	said, _ := io.ReadAll(io.LimitReader(diagnostics, maxDiagnostics)) // what could be read is enough
	_, _ = io.Copy(io.Discard, diagnostics)
	exit, _ := box.Wait()
	return strings.TrimSuffix(fmt.Sprintf("it ended with status %d: %s", exit.Code, strings.TrimSpace(string(said))), ": ")
}
