package l1

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// docker writes a script that runs its arguments with Docker Engine 25 or later.
func docker(s *source) (draft, error) {
	r, err := newRoot(s, unfitForDocker)
	if err != nil {
		return draft{}, err
	}
	var sh script
	sh.code(`docker run --rm --init --interactive $(test -t 0 && echo --tty) --user "$(id -u):$(id -g)"`)
	sh.add("--read-only", "--network", "none", "--ipc", "private", "--cgroupns", "private", "--hostname", policy.Hostname)
	sh.add("--cap-drop", "ALL", "--security-opt", "no-new-privileges")
	if mb := s.app.Limits.MemoryMB; mb > 0 { // the second is memory and swap together
		sh.add("--memory", fmt.Sprint(mb, "m"), "--memory-swap", fmt.Sprint(mb, "m"))
	}
	if pids := s.app.Limits.Pids; pids > 0 {
		sh.add("--pids-limit", fmt.Sprint(pids))
	}
	for _, name := range s.passed() {
		if name != "PATH" { // the image has its own
			sh.add("--env", name)
		}
	}
	for _, v := range s.set(s.Host.Paths.Home) {
		sh.add("--env", v.name+"="+v.value)
	}
	for _, p := range r.kept {
		if words := dockerMount(p); words != nil {
			sh.add(words...)
		}
	}
	sh.add("--workdir", r.Dir)
	usage := "run it as: sh FILE IMAGE [COMMAND [ARG...]]"
	if s.Image == "" {
		sh.code(`-- "$@"`)
	} else {
		sh.code(`-- ` + quote(s.Image) + ` "$@"`)
		usage = "run it as: sh FILE [COMMAND [ARG...]]"
	}

	judge := func(row chain.Row) vocabulary.Verdict {
		switch {
		case isPath(row):
			return r.judge(row)
		case isCap(row, "memory", "pids"):
			return vocabulary.AsWritten
		}
		return s.needsSHarness(row)
	}
	return draft{sh.String(), judge, slices.Concat([]string{
		usage,
		"there is no network; the filter of system calls is Docker's own",
		"all of the image can be read and run, and a Unix socket in a mounted folder can be connected to",
		"a grant is at its real path only, without the links that lead to it",
		boundNote,
	}, s.homeNotes())}, nil
}

func unfitForDocker(p sandbox.Place) string {
	system := slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys"}, func(dir string) bool { return policy.Within(p.Path, dir) })
	switch {
	case system && !p.Write, slices.Contains([]string{"/usr", "/etc", "/run", "/var"}, p.Path):
		return "the image's own is in that place, not the host's"
	case p.Device && (strings.Contains(p.Path, ":") || !p.Write):
		return "--device cannot name it, so it is left out"
	}
	return ""
}

func dockerMount(p sandbox.Place) []string {
	switch {
	case p.Kind == policy.MountScratch && p.Path == "/dev/shm": // Docker makes it, with /proc and /dev
	case p.Kind == policy.MountScratch && p.Exec && !strings.Contains(p.Path, ":"): // --mount has no word for exec
		return []string{"--tmpfs", p.Path + ":exec,mode=1777"}
	case p.Kind == policy.MountScratch:
		return mountFlag("type=tmpfs", "dst="+p.Path, "tmpfs-mode=1777")
	case p.Kind == policy.MountHide && p.Dir:
		return mountFlag("type=tmpfs", "dst="+p.Path, "readonly")
	case p.Kind == policy.MountHide:
		return mountFlag("type=bind", "src=/dev/null", "dst="+p.Path, "readonly")
	case p.Kind != policy.MountBind:
	case p.Device:
		return []string{"--device", p.Path + ":" + p.Path + ":rw"}
	case p.Write:
		return mountFlag("type=bind", "src="+p.Path, "dst="+p.Path)
	default: // without bind-recursive, an old kernel would leave the mounts beneath it writable
		return mountFlag("type=bind", "src="+p.Path, "dst="+p.Path, "readonly", "bind-recursive=readonly", "bind-propagation=rprivate")
	}
	return nil
}

// mountFlag quotes its fields, since Docker reads the value as a line of CSV.
func mountFlag(fields ...string) []string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a builder does not fail
	return []string{"--mount", strings.TrimSuffix(line.String(), "\n")}
}
