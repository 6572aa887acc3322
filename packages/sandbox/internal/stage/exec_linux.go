package stage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/seccomp"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Exec confines this process and replaces it with the command. Every command of every
// back end starts here, and nothing else calls execve on one.
//
// Most steps apply only to the calling thread, which must be locked; execve ends the others.
// If a filter hands calls over, its listener is sent to supervisor.
func (c *Command) Exec(supervisor *wire.Conn) error {
	s := c.spec
	filter, err := seccomp.Join(s.Filters)
	if err != nil {
		return err
	}
	if err := unix.Fchdir(c.dir); err != nil {
		return fmt.Errorf("enter %q: %w", s.Dir, err)
	}
	program, err := lookPath(s.Program, s.Env)
	if err != nil {
		return err
	}
	for i, stream := range c.streams {
		if err := unix.Dup3(stream, i, 0); stream != i && err != nil {
			return err
		}
	}
	for _, procs := range c.cgroups {
		if _, err := unix.Write(procs, []byte("0")); err != nil {
			return fmt.Errorf("join the cgroup: %w", err)
		}
	}

	// These two need capabilities, so they come before the third. Outside a user namespace
	// PR_CAPBSET_DROP is refused, and no_new_privs alone keeps execve from adding any.
	if err := emptyBoundingSet(); err != nil && !errors.Is(err, unix.EPERM) {
		return err
	}
	if err := changeUser(s.UID); err != nil {
		return err
	}
	if err := clearCapabilities(unix.RawSyscall); err != nil {
		return err
	}

	// This sets no_new_privs, which seccomp needs too.
	if err := restrictThread(c.ruleset); err != nil {
		return err
	}
	if s.Has(spec.FilterBare, spec.FilterConnects, spec.FilterObserve, spec.FilterRenames) {
		err = installForSupervisor(filter, supervisor)
	} else {
		err = filter.Install()
	}
	if err != nil {
		return err
	}

	// A change of user clears the death signal, so it is set after that.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	// These come last, since under them Go's runtime may get no more threads or memory.
	if err := errors.Join(lowerLimit(unix.RLIMIT_NPROC, s.Rlimits.Tasks), lowerLimit(unix.RLIMIT_DATA, s.Rlimits.DataBytes)); err != nil {
		return fmt.Errorf("set a resource limit: %w", err)
	}
	err = syscall.Exec(program, s.Args, s.Env)
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return wire.ExecError{Errno: errno}
	}
	return err
}

func installForSupervisor(filter seccomp.Program, supervisor *wire.Conn) error {
	if supervisor == nil {
		return errors.New("the command's filter hands calls over, and it has no supervisor")
	}
	listener, err := filter.Listen()
	if err != nil {
		return err
	}
	defer unix.Close(listener)
	return supervisor.Send(wire.Message{Kind: wire.Notify}, listener)
}

// lowerLimit does nothing if to is 0.
func lowerLimit(resource int, to uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil || to == 0 {
		return err
	}
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit.Cur, to), Max: min(limit.Max, to)})
}

// lookPath searches the command's own PATH, as the sandbox sees it.
func lookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	failure := wire.ExecError{Errno: unix.ENOENT}
	for _, dir := range filepath.SplitList(policy.EnvValue(env, "PATH")) {
		candidate := filepath.Join(dir, name)
		if info, err := os.Stat(candidate); err != nil || info.IsDir() {
			continue
		}
		if unix.Access(candidate, unix.X_OK) == nil {
			return candidate, nil
		}
		failure = wire.ExecError{Errno: unix.EACCES}
	}
	return "", failure
}
