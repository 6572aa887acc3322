package l2

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// sessionFolder lies directly in the root, the one place where a mount point
// can be made whatever is granted.
const sessionFolder = "/.sharness"

func confineApp(app policy.App) policy.Confinement {
	c := policy.Confinement{
		Role: policy.RoleApp, Workspace: app.Workspace, Home: app.Home, Limits: app.Limits, DoorShell: app.DoorShell,
		Network: policy.Netns{Kind: policy.NetnsPrivate},
		Seccomp: []policy.Filter{policy.FilterBase},
		Env:     append([]string{"TMPDIR=/tmp"}, app.Env...),
	}
	private := []policy.Access{read, write}
	if app.ExecReadable {
		private = append(private, exec)
	} else {
		c.Seccomp = append(c.Seccomp, policy.FilterNoMemfd)
	}
	var m mounts
	m.addKernel()
	m.add(policy.MountScratch, "/tmp", private...)
	m.add(policy.MountScratch, "/var/tmp", private...)
	m.add(policy.MountScratch, "/dev/shm", private...)
	m.add(policy.MountSession, sessionFolder, read, policy.AccessConnect)
	if app.Home != nil {
		m.add(policy.MountHome, "~", private...)
	}
	for _, row := range app.Rows {
		switch port, _ := row.Port(); row.Op {
		case policy.OpConnect:
			c.Network.Kind, c.Network.ConnectTCP = policy.NetnsPorts, append(c.Network.ConnectTCP, port)
		case policy.OpPublish:
			c.Network.Publish = append(c.Network.Publish, port)
		case policy.OpWatch:
			c.Watch = append(c.Watch, row.Resource)
		case policy.OpReview: // each view is a file system of its own, which git would not look beyond
			c.Env = appendNew(c.Env, []string{"GIT_DISCOVERY_ACROSS_FILESYSTEM=1"})
			m.addRow(row)
		case policy.OpShield:
			c.Watch = append(c.Watch, policy.QuotePattern(row.Resource)+"/**")
			m.addRow(row)
		default:
			m.addRow(row)
			if row.Op == policy.OpRead && app.ExecReadable {
				m.add(policy.MountBind, row.Resource, exec)
			}
		}
	}
	if m.grants("/etc/passwd", read) {
		m.add(policy.MountUsers, "/etc/passwd")
	}
	if slices.ContainsFunc(app.Rows, func(r policy.Row) bool { return r.Op == policy.OpExec }) {
		m.addLinking()
	}
	c.Mounts = m.list
	return c
}
