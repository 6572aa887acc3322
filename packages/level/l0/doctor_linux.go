package l0

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// Doctor checks what this host can hold.
func Doctor(host launcher.Host) []Check {
	checks := []Check{{Name: "kernel", Status: Good, Detail: sandbox.Kernel()}, checkLandlock(), checkSeccomp(), checkState(host), checkNamespaces(), checkFUSE(host.Doors.FilesDoor())}
	report, err := inspectCaps(host)
	if err != nil {
		return append(checks, Check{Name: "launch", Status: Failed, Detail: err.Error()})
	}
	for _, row := range report.Rows() {
		check := Check{Name: row.Resource + " cap", Status: Good, Detail: "held by " + row.HeldBy}
		if row.Barrier != policy.Boundary {
			check.Status, check.Detail = Weaker, check.Detail+": "+row.Note
			check.Fix = "run under a delegated cgroup, as in: systemd-run --user --scope -p Delegate=yes sharness-ai ..."
		}
		checks = append(checks, check)
	}
	for _, weakness := range report.Weaknesses {
		checks = append(checks, Check{Name: "left open", Status: Weaker, Detail: weakness})
	}
	return checks
}

// inspectCaps binds a policy whose only rows are the caps.
func inspectCaps(host launcher.Host) (*launcher.Report, error) {
	doc, err := policy.New(&policy.Nouns{
		PBP: policy.Version, ID: "doctor",
		Grants: policy.Grants{Process: policy.Process{MaxMemoryMB: new(int64(1024)), MaxPids: new(int64(1024))}},
	}, host.Doors...)
	if err != nil {
		return nil, err
	}
	c, err := chain.Compile(doc)
	if err != nil {
		return nil, err
	}
	return launcher.Inspect(c, host)
}

func checkLandlock() Check {
	if abi := sandbox.LandlockABI(); abi > 0 {
		return Check{Name: "landlock", Status: Good, Detail: fmt.Sprintf("ABI %d", abi)}
	}
	return Check{Name: "landlock", Status: Failed, Detail: "not available", Fix: "boot Linux 5.13 or later with landlock in its lsm= option"}
}

func checkSeccomp() Check {
	// With no program given, a kernel that has filters answers EFAULT.
	if err := unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0); !errors.Is(err, unix.EFAULT) {
		return Check{Name: "seccomp", Status: Failed, Detail: fmt.Sprint("no filters: ", err), Fix: "use a kernel built with CONFIG_SECCOMP_FILTER"}
	}
	return Check{Name: "seccomp", Status: Good, Detail: "filters are available"}
}

func checkState(host launcher.Host) Check {
	dir := string(host.State)
	if err := cmp.Or(os.MkdirAll(dir, 0o700), unix.Access(dir, unix.W_OK)); err != nil {
		return Check{Name: "state", Status: Failed, Detail: err.Error(), Fix: "set XDG_STATE_HOME to a folder that you can write"}
	}
	return Check{Name: "state", Status: Good, Detail: dir}
}

func checkNamespaces() Check {
	err := sandbox.TryNamespaces()
	if err == nil {
		return Check{Name: "namespaces", Status: Good, Detail: "a sandbox was built in them: full mode"}
	}
	self, _ := os.Executable() // without it the profile has a gap to fill in
	return Check{Name: "namespaces", Status: Weaker, Detail: err.Error() + "; sandboxes run in bare mode, on Landlock and seccomp alone", Fix: namespacesFix(self)}
}

func checkFUSE(filesDoor string) Check {
	err := sandbox.TryMount()
	if err == nil {
		return Check{Name: "fuse", Status: Good, Detail: "a mount was made: any tool can use a guarded folder"}
	}
	check := Check{Name: "fuse", Status: Weaker, Detail: err.Error() + "; a guarded path is written only by calling the " + filesDoor + " door"}
	if !errors.Is(err, sandbox.ErrNoNamespaces) {
		check.Fix = "ask for a /dev/fuse that users can open, as the fuse3 package sets up; in Docker, add: --device /dev/fuse"
	}
	return check
}

// namespacesFix covers the three usual causes, since a process cannot tell them apart for certain.
func namespacesFix(program string) string {
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(program)
	return `On Ubuntu 23.10 or later, save this as /etc/apparmor.d/sharness-ai, with the program
in a folder that only root can write:

  abi <abi/4.0>,
  include <tunables/global>

  profile sharness-ai "` + quoted + `" flags=(unconfined) {
    userns,
  }

and load it: sudo apparmor_parser -r /etc/apparmor.d/sharness-ai
In Docker, add: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
Elsewhere, check the sysctls user.max_user_namespaces and kernel.unprivileged_userns_clone.`
}
