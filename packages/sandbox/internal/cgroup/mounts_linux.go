package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// place is where a cgroup is in the file system, and where its hierarchy is mounted.
type place struct{ dir, mount string }

// ownCgroups returns the caller's cgroups by controller. Version 2's is under "".
func ownCgroups() map[string]place {
	membership, _ := os.ReadFile("/proc/self/cgroup") // unreadable means none
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	return locate(string(membership), string(mounts))
}

// locate reads the two files as cgroups(7) and proc_pid_mountinfo(5) describe
// them. A container often has only its own part of a hierarchy mounted.
func locate(membership, mountinfo string) map[string]place {
	paths := map[string]string{}
	for line := range strings.Lines(membership) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				paths[controller] = fields[2]
			}
		}
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	places := map[string]place{}
	for line := range strings.Lines(mountinfo) {
		before, after, _ := strings.Cut(line, " - ")
		mount, fs := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(fs) < 3 || fs[0] != "cgroup" && fs[0] != "cgroup2" {
			continue
		}
		controllers := []string{""}
		if fs[0] == "cgroup" {
			controllers = strings.Split(fs[2], ",")
		}
		for _, controller := range controllers {
			path, member := paths[controller]
			outside := slices.Contains(strings.Split(path+"/"+mount[3], "/"), "..") // of the cgroup namespace
			if rest, err := filepath.Rel(unescape(mount[3]), path); member && !outside && err == nil && filepath.IsLocal(rest) {
				places[controller] = place{dir: filepath.Join(unescape(mount[4]), rest), mount: unescape(mount[4])}
			}
		}
	}
	return places
}
