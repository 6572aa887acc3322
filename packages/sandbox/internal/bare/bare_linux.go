// Package bare is the back end for hosts without user namespaces. Landlock and seccomp
// confine the command among the host's own files, and its supervisor makes its connections.
package bare

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Backend implements sandbox.Backend.
type Backend struct{}

// Traits describes the back end on one version of Landlock.
func (Backend) Traits(abi int) spec.Traits {
	t := spec.Traits{
		NoMasks: needsNamespaces, NoReview: "a copy-on-write view needs user namespaces",
		SearchReveals: true, PinsSiblings: true, OutlivesSupervisor: true,
		Grant: policy.Hold{HeldBy: "landlock, seccomp", Barrier: policy.Boundary},
		Mask:  policy.Hold{HeldBy: "landlock", Barrier: policy.Boundary},
		Port: policy.Hold{
			HeldBy: "landlock, seccomp", Barrier: policy.Boundary,
			Note: "any address on this port is open, the host's loopback included, and so is UDP",
		},
		Publish: policy.Hold{
			HeldBy: "nothing", Barrier: policy.NoBarrier,
			Note: "without namespaces, every port that the app listens on is on the host's loopback",
		},
		Tasks: policy.Hold{
			HeldBy: "RLIMIT_NPROC", Barrier: policy.Setting,
			Note: "no cgroup is writable, so the cap is counted on top of your processes at launch, and moves as those start and end",
		},
		Weaknesses: []string{
			"the app can see that any path exists, with its size, owner and changes, and the host's processes and sockets in /proc, with their arguments; it cannot read the files",
			"a server that the app starts is open to every user of this machine's loopback",
			"a readable program can be run through the dynamic loader, without an exec row, and a device that lies in a granted folder can be opened",
			"the app's processes can debug each other even if they ask not to be, and outlive a supervisor that is killed, still confined",
		},
	}
	if abi < spec.ABIScopes {
		t.Weaknesses = append(t.Weaknesses, "below Landlock ABI 6, a signal is checked by process id, and could reach a process that takes over the id at that moment")
	}
	return t
}

// Share adds a rule for the folder, which stays where it is.
func (Backend) Share(s *spec.Spec, m spec.Mount) string {
	s.Rules = append(s.Rules, spec.Rule{Path: m.Source, Dir: m.Dir, Rights: m.Rights, Optional: true})
	return m.Source
}

// Rights is the sum of the rules at a path and above it.
func (Backend) Rights(s *spec.Spec, path string) (rights spec.Rights) {
	for _, rule := range s.Rules {
		if policy.Within(path, rule.Path) {
			rights |= rule.Rights
		}
	}
	return rights
}

// Follows is true of every link, since Landlock governs only where one leads.
func (Backend) Follows(*spec.Spec, string) bool { return true }

// Adapt gives every command a supervisor, and the caller's own user.
func (Backend) Adapt(s *spec.Spec) { s.Alone, s.UID = false, 0 }

// Spawn starts [Supervise] in a new session.
func (Backend) Spawn(_ *spec.Spec, files []*os.File) (*spawn.Process, error) {
	p, err := spawn.Start(SupervisorName, files, &syscall.SysProcAttr{Setsid: true})
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	_ = p.Conn.Send(wire.Message{Kind: wire.Mapped}) // the next answer has the cause
	return p, nil
}

// Kill asks the supervisor to end the command. It must live itself, since no kernel would clear up after it.
func (Backend) Kill(p *spawn.Process) {
	_ = p.Conn.Send(wire.Message{Kind: wire.Signal, Number: int(unix.SIGKILL)}) // fails only once it has ended
}

// ClearUp removes the sandbox's folder.
func (Backend) ClearUp(s *spec.Spec) { beneath.RemoveAll(s.Bare.Folder) }
