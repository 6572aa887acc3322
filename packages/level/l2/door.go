package l2

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// confineDoor gives a node the system's libraries and what it says it needs.
// The launcher adds its program, once it has found it.
func confineDoor(doors policy.Vocabularies, door policy.Door, appRows []policy.Row) policy.Confinement {
	c := policy.Confinement{
		Role: door.Role(), Door: &door,
		Network: policy.Netns{Kind: policy.NetnsPrivate},
		Seccomp: []policy.Filter{policy.FilterBase},
		Env:     []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"},
	}
	var m mounts
	m.addKernel()
	if door.IsRemote() { // no process is started
		c.Mounts = m.list
		return c
	}
	for _, path := range append([]string{"/etc/ld.so.cache"}, libraryFolders...) {
		m.add(policy.MountBind, path, read)
	}
	if strings.Contains(door.Exec, "/") { // a program in any language, which may need an interpreter
		m.add(policy.MountScratch, "/tmp", read, write)
		for _, path := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"} {
			m.add(policy.MountBind, path, read, exec)
		}
	}
	m.addLinking()
	traits := doors.Definition(door.Vocabulary())
	if traits.CarriesSites && door.Mode == policy.Live {
		c.Network.Kind = policy.NetnsHost
		m.add(policy.MountBind, "/etc", read)
		m.add(policy.MountBind, "/etc/resolv.conf", read) // often a link out of /etc
	}
	if door.Root != "" && len(door.Needs) == 0 { // the root is the grant
		m.add(policy.MountBind, door.Root, read, write)
	}
	for _, need := range door.Needs {
		if need.Op == policy.OpWrite {
			m.add(policy.MountBind, need.Resource, read, policy.AccessReplace)
		} else {
			m.add(policy.MountBind, need.Resource, read, policy.Access(need.Op))
		}
	}
	if v, ok := doors.Named(door.Vocabulary()).(vocabulary.Confiner); ok {
		for _, mount := range v.Confine(door) {
			m.add(mount.Kind, mount.Path, mount.Access...)
		}
	}
	if door.Root != "" && !traits.PrivateRoot {
		m.keepMasks(door, appRows)
	}
	c.Mounts = m.list
	return c
}

// keepMasks stops a door that holds files from being a way around the app's own masks.
func (m *mounts) keepMasks(door policy.Door, appRows []policy.Row) {
	for _, row := range appRows {
		guarded := slices.Contains(door.Needs, policy.Row{Resource: row.Resource, Op: policy.OpWrite}) || row.Resource == door.Root
		if row.Op == policy.OpHide || (row.Op == policy.OpReadOnly || row.Op == policy.OpShield) && !guarded && m.grants(row.Resource, read) {
			m.addRow(row)
		} else if row.Op == policy.OpGit && m.grants(row.Resource, read) { // the door's rows know nothing of git
			m.add(policy.MountShield, row.Resource)
		}
	}
}
