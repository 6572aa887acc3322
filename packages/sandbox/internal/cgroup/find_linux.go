// Package cgroup makes cgroups beneath the caller's own, in version 1 or 2.
package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Controller is a resource that a cgroup caps.
type Controller string

// The controllers.
const (
	Memory Controller = "memory"
	Pids   Controller = "pids"
)

// Parent is a cgroup of the caller's that children can be made in.
type Parent struct {
	dir string
	v2  bool
}

func (p Parent) String() string {
	if p.v2 {
		return "cgroup v2"
	}
	return "cgroup v1"
}

// Parents has an entry for each controller that a cgroup can hold here.
type Parents map[Controller]Parent

const mountPoint = "/sys/fs/cgroup"

// Find looks at the caller's cgroups, and changes nothing.
func Find() Parents {
	parents := Parents{}
	own, _ := os.ReadFile("/proc/self/cgroup") // unreadable means none
	for line := range strings.Lines(string(own)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		for _, c := range []Controller{Memory, Pids} {
			parent := Parent{dir: filepath.Join(mountPoint, fields[1], fields[2]), v2: fields[1] == ""}
			offered := strings.Split(fields[1], ",")
			if parent.v2 {
				offered = words(parent.dir, "cgroup.subtree_control")
			}
			if slices.Contains(offered, string(c)) && unix.Access(parent.dir, unix.W_OK) == nil {
				parents[c] = parent
			}
		}
	}
	return parents
}

func words(dir, file string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // unreadable means empty
	return strings.Fields(string(text))
}
