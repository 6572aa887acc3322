// Package namespace is the back end for hosts with user namespaces. The command gets a
// root that holds only its grants, and a network, processes and IPC of its own.
package namespace

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Backend implements sandbox.Backend.
type Backend struct{}

// Traits describes the back end on one version of Landlock.
func (Backend) Traits(abi int) spec.Traits {
	t := spec.Traits{
		Grant:   policy.Hold{HeldBy: "landlock, mounts", Barrier: policy.Boundary},
		Mask:    policy.Hold{HeldBy: "mounts", Barrier: policy.Boundary},
		Publish: policy.Hold{HeldBy: "network namespace", Barrier: policy.Boundary},
		Tasks:   policy.Hold{HeldBy: "RLIMIT_NPROC", Barrier: policy.Boundary},
		Port: policy.Hold{
			HeldBy: "landlock, seccomp", Barrier: policy.Boundary,
			Note: "any address on this port is open, the host's loopback included, and so are UDP and listening on a port the kernel picks",
		},
	}
	if abi < spec.ABIScopes {
		t.Port.Note += ", and the host's abstract Unix sockets"
	}
	if abi < spec.ABISockets {
		t.Weaknesses = []string{"below Landlock ABI 9, a Unix socket of the host that lies in a granted folder can be connected to"}
	}
	return t
}

// Redirect moves $TMPDIR off a /tmp that cannot serve.
func (Backend) Redirect(s *spec.Spec, env map[string]string) {
	for _, m := range s.Mounts {
		if m.Kind == spec.Scratch && m.Path == env["TMPDIR"] && !m.Rights.Has(spec.Read) {
			env["TMPDIR"] = "/var/tmp" // see keepReadSeparate
		}
		// Temporary files are kept apart from what is written beside the workspace, which is reported.
		if m.Path == "/var/tmp" && m.Kind == spec.Scratch && env["TMPDIR"] == "/tmp" && slices.Contains(s.Private, "/tmp") {
			env["TMPDIR"] = m.Path
		}
	}
}

// Share mounts the folder.
func (Backend) Share(s *spec.Spec, m spec.Mount) string {
	s.Mounts = slices.Concat([]spec.Mount{m}, s.Mounts)
	s.Rules = append(s.Rules, spec.Rule{Path: m.Path, Dir: m.Dir, Rights: m.Rights})
	return m.Path
}

// Follows is true of a link that is made again inside, or lies in a grant.
func (Backend) Follows(s *spec.Spec, link string) bool {
	m := s.MountAt(link)
	return m.Path != "" && slices.Contains([]spec.Kind{spec.Bind, spec.Link, spec.PinnedLink}, m.Kind)
}

// Adapt leaves the command as it is.
func (Backend) Adapt(*spec.Spec) {}

// Rights is what flows down Landlock's rules, less what the last mount's flags take away.
func (Backend) Rights(s *spec.Spec, path string) (rights spec.Rights) {
	var last spec.Mount
	if s.ListRoot {
		rights = spec.List
	}
	for _, m := range s.Mounts { // a folder comes before what is beneath it
		if policy.Within(path, m.Path) {
			rights, last = rights|m.Rights, m
		}
	}
	if last.Kind == spec.Dev && slices.Contains([]string{"/null", "/zero", "/full", "/random", "/urandom", "/tty"}, path[len(last.Path):]) {
		return rights &^ spec.Exec // these are the host's own
	}
	if last.Path == "" || last.Kind != spec.Bind {
		return 0
	}
	if !last.Rights.Has(spec.Write) {
		rights &^= spec.Write
	}
	if !last.Rights.Has(spec.Exec | spec.Load) {
		rights &^= spec.Exec
	}
	return rights
}
