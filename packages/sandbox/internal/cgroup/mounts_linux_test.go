package cgroup

import "testing"

func TestLocate(t *testing.T) {
	const unified = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
	for name, c := range map[string]struct{ membership, mounts, controller, want string }{
		"version 2":          {"0::/user.slice/a.scope\n", unified, "", "/sys/fs/cgroup/user.slice/a.scope"},
		"a namespace's root": {"0::/\n", unified, "", "/sys/fs/cgroup"},
		"outside it":         {"0::/../other\n", unified, "", ""},
		"not mounted":        {"4:memory:/a\n0::/\n", unified, "memory", ""},
		"mounted together":   {"4:cpu,memory:/a\n", `9 1 0:9 / /my\040groups rw - cgroup none rw,cpu,memory`, "memory", "/my groups/a"},
		"a container's part": {"5:pids:/docker/1f/x\n", "9 1 0:9 /docker/1f /sys/fs/cgroup/pids ro - cgroup cgroup rw,pids", "pids", "/sys/fs/cgroup/pids/x"},
		"another's part":     {"5:pids:/docker/2e\n", "9 1 0:9 /docker/1f /sys/fs/cgroup/pids ro - cgroup cgroup rw,pids", "pids", ""},
	} {
		if got := locate(c.membership, c.mounts)[c.controller].dir; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
