// Package cgroup makes cgroups beneath the caller's own, in version 1 or 2.
package cgroup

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
	// occupied says that the caller must first move to a leaf: in version 2 a
	// cgroup that has processes cannot pass a controller on.
	occupied bool
	// bus, if set, is the socket of the user's systemd, which is to make the parent.
	bus string
}

func (p Parent) String() string {
	if p.v2 {
		return "cgroup v2"
	}
	return "cgroup v1"
}

// Parents has an entry for each controller that a cgroup can hold here.
type Parents map[Controller]Parent
