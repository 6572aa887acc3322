package l1

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// bubblewrap writes a script that runs its arguments under bwrap 0.8 or later.
func bubblewrap(s *source) (draft, error) {
	r, err := newRoot(s, func(sandbox.Place) string { return "" })
	if err != nil {
		return draft{}, err
	}
	var sh script
	// With --setenv, a value would stay in bwrap's arguments, which every user can read.
	sh.add("env", "-i")
	for _, name := range s.passed() {
		sh.code(fmt.Sprintf(`${%s+"%[1]s=$%[1]s"}`, name))
	}
	if seconds := s.app.Limits.Seconds; seconds > 0 {
		sh.add("timeout", "--foreground", strconv.FormatInt(seconds, 10))
	}
	sh.add("bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL")
	sh.add("--die-with-parent", "--new-session", "--hostname", policy.Hostname)
	for _, v := range s.set(s.Host.Paths.Home) {
		sh.add("--setenv", v.name, v.value)
	}
	for _, p := range r.kept {
		sh.add(bubblewrapMount(p)...)
	}
	sh.add("--remount-ro", "/", "--chdir", r.Dir)
	sh.code(`-- "$@"`)

	judge := func(row chain.Row) vocabulary.Verdict {
		switch {
		case isPath(row):
			return r.judge(row)
		case isCap(row, "seconds"):
			return vocabulary.AsWritten
		}
		return s.needsSHarness(row)
	}
	return draft{sh.String(), judge, slices.Concat([]string{
		"run it as: sh FILE COMMAND [ARG...]",
		"there is no network, and no filter of system calls",
		"a program in a private folder can be run, and a Unix socket in a mounted folder can be connected to",
		boundNote,
	}, s.homeNotes())}, nil
}

func bubblewrapMount(p sandbox.Place) []string {
	switch {
	case p.Kind == sandbox.PlaceLink:
		return []string{"--symlink", p.Target, p.Path}
	case p.Kind == policy.MountProc:
		return []string{"--proc", p.Path}
	case p.Kind == policy.MountDev:
		return []string{"--dev", p.Path}
	case p.Kind == policy.MountScratch:
		return []string{"--tmpfs", p.Path}
	case p.Kind == policy.MountHide && p.Dir:
		return []string{"--perms", "0000", "--tmpfs", p.Path, "--remount-ro", p.Path}
	case p.Kind == policy.MountHide: // the mount is nodev, so it cannot be opened
		return []string{"--ro-bind", "/dev/null", p.Path}
	case p.Device && p.Write:
		return []string{"--dev-bind", p.Path, p.Path}
	case p.Write:
		return []string{"--bind", p.Path, p.Path}
	}
	return []string{"--ro-bind", p.Path, p.Path}
}
