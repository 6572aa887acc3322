package policy

// Files is what the app may do with the host's files. Read, write and exec are
// separate: only exec implies another, since the kernel reads what it runs.
type Files struct {
	Read  []string `json:"read,omitzero"`
	Write []string `json:"write,omitzero"`
	Exec  []string `json:"exec,omitzero"`
	// ExecReadable lets the app run whatever it can read, its private folders included.
	ExecReadable bool `json:"exec_readable,omitzero"`
	// Hide lists patterns of paths that stay unreadable beneath a grant.
	Hide []string `json:"hide,omitzero"`
	// ReadOnly lists paths that stay unwritable beneath a write grant.
	ReadOnly []string `json:"read_only,omitzero"`
	// Shield is like ReadOnly, but a host that cannot hold it still launches,
	// and a change is reported at exit.
	Shield []string `json:"shield,omitzero"`
	// Watch lists patterns of paths whose changes are reported at exit.
	Watch   []string `json:"watch,omitzero"`
	Sockets []string `json:"sockets,omitzero"`
	Devices []string `json:"devices,omitzero"`
	// Review lists folders beneath which every write goes to a copy-on-write view.
	Review []string `json:"review,omitzero"`
	// Git lists git folders in which a change that would make git run a program is set aside.
	Git  []string `json:"git,omitzero"`
	Keys Keys     `json:",embed"`
}

func (f *Files) check(c *Checker, at string) {
	Each(c, at+"/read", f.Read, CheckPath)
	Each(c, at+"/write", f.Write, CheckPath)
	Each(c, at+"/exec", f.Exec, CheckPath)
	Each(c, at+"/hide", f.Hide, checkPattern)
	Each(c, at+"/read_only", f.ReadOnly, CheckPath)
	Each(c, at+"/shield", f.Shield, CheckPath)
	Each(c, at+"/watch", f.Watch, checkPattern)
	Each(c, at+"/review", f.Review, CheckPath)
	Each(c, at+"/sockets", f.Sockets, CheckPath)
	Each(c, at+"/devices", f.Devices, CheckPath)
	Each(c, at+"/git", f.Git, CheckPath)
	c.keys(at, f.Keys, InFiles)
}
