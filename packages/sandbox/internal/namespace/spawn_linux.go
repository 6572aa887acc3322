package namespace

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spawn"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Spawn starts [Init] in new namespaces, and returns once the host has allowed each step that it may refuse.
func (Backend) Spawn(s *spec.Spec, files []*os.File) (*spawn.Process, error) {
	attr := newNamespaces()
	if s.Network.Kind == policy.NetnsPrivate {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	// If the owner is killed, pid 1 must live to remove the cgroups and restore the terminal.
	// It then ends the sandbox itself, when the control socket closes.
	if len(s.Cgroups.Names) > 0 || s.Terminal != [3]bool{} {
		attr.Pdeathsig = 0
	}
	ids := ownIDs()
	if s.UID != 0 {
		attr.AmbientCaps = append(attr.AmbientCaps, unix.CAP_SETUID, unix.CAP_SETGID)
		ids = idMaps{users: ids.users + sameID(s.UID), groups: ids.groups + sameID(s.UID), setgroups: "allow"}
	}
	p, err := start(InitName, files, attr, ids)
	if err != nil {
		return nil, err
	}
	outline := spec.Spec{Network: s.Network, Filters: s.Filters, HasProc: s.HasProc, Terminal: s.Terminal, Alone: s.Alone}
	_ = p.Conn.Send(wire.Message{Kind: wire.Outline, Spec: &outline}) // the answer has the cause
	if _, err := p.Conn.Expect(wire.Ready); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Kill ends pid 1, and the kernel then ends the rest.
func (Backend) Kill(p *spawn.Process) { p.Kill() }

// ClearUp does nothing: all that the sandbox made ends with its namespaces.
func (Backend) ClearUp(*spec.Spec) {}

// SpawnOverlayHolder starts [HoldOverlays] in new namespaces.
func SpawnOverlayHolder() (*spawn.Process, error) {
	attr := newNamespaces()
	// These are what overlayfs uses on its layers, as whoever mounted it. Each
	// access is checked against the caller's own rights first.
	attr.AmbientCaps = append(attr.AmbientCaps, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_FSETID)
	ids := ownIDs()
	if os.Geteuid() == 0 {
		ids.users, ids.groups = everyID("uid_map"), everyID("gid_map")
	}
	return start(OverlayHolderName, []*os.File{os.Stderr, os.Stderr, os.Stderr}, attr, ids)
}

func newNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		// Go leaves out CLONE_VM and CLONE_VFORK beside CLONE_NEWUSER, for the sake of its own UidMappings, which are not used.
		Cloneflags: unix.CLONE_VM | unix.CLONE_VFORK |
			unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
		// Only these survive pid 1's execve.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_NET_RAW, unix.CAP_SETPCAP},
		Setsid:      true,
		Pdeathsig:   unix.SIGKILL,
	}
}

// start writes the id maps itself, so that its error says which step the host refuses.
func start(name string, files []*os.File, attr *syscall.SysProcAttr, ids idMaps) (*spawn.Process, error) {
	p, err := spawn.Start(name, files, attr)
	if slices.Contains([]error{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EINVAL, unix.EUSERS, unix.ENOSYS}, err) {
		return nil, refused("making one fails", err)
	} else if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	if err := ids.write(p.PID); err != nil {
		p.Conn.Close() // which ends it
		if status := p.Wait(); status != nil && status.Signal() == unix.SIGKILL {
			return nil, errors.New("the sandbox ended while it was being built: it was killed") // no reason to do without namespaces
		}
		return nil, refused("mapping the user fails", err)
	}
	_ = p.Conn.Send(wire.Message{Kind: wire.Mapped}) // the next answer has the cause
	return p, nil
}

// idMaps are the texts of a user namespace's uid_map, gid_map and setgroups.
type idMaps struct{ users, groups, setgroups string }

func ownIDs() idMaps {
	return idMaps{users: sameID(os.Geteuid()), groups: sameID(os.Getegid()), setgroups: "deny"}
}

func sameID(id int) string { return fmt.Sprintf("%d %d 1\n", id, id) }

// everyID maps each id of the caller's user namespace to itself, since overlayfs
// copies no file whose owner or group has no mapping.
func everyID(file string) string {
	own, _ := os.ReadFile("/proc/self/" + file) // an empty map is refused
	var all strings.Builder
	for line := range strings.Lines(string(own)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			fmt.Fprintln(&all, fields[0], fields[0], fields[2])
		}
	}
	return all.String()
}

func (m idMaps) write(pid int) error {
	for _, file := range [][2]string{{"uid_map", m.users}, {"setgroups", m.setgroups}, {"gid_map", m.groups}} {
		if err := os.WriteFile(fmt.Sprintf("/proc/%d/%s", pid, file[0]), []byte(file[1]), 0); err != nil {
			return errors.Unwrap(err)
		}
	}
	return nil
}
