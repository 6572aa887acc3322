package policy

import "github.com/go-json-experiment/json/jsontext"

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
	Git []string `json:"git,omitzero"`
	// Guard lists paths that are written only through the fs door.
	Guard []Guard `json:"guard,omitzero"`
	// Target is where the fs door keeps guarded paths: "disk" unless set.
	Target string `json:"target,omitzero"`
	// Bucket puts the fs door over a bucket, in place of guarded paths.
	Bucket *Bucket `json:"bucket,omitzero"`
}

// Guard is a path that the app may write only through the fs door, under conditions.
type Guard struct {
	Path       string         `json:"path"`
	AppendOnly bool           `json:"append_only,omitzero"`
	AtMost     *AtMost        `json:"at_most,omitzero"`
	Section    *Section       `json:"section,omitzero"`
	Schema     jsontext.Value `json:"schema,omitzero"`
	Range      *Range         `json:"range,omitzero"`
	After      string         `json:"after,omitzero"`
	Approval   bool           `json:"approval,omitzero"`
	Executable bool           `json:"executable,omitzero"`
}

// AtMost limits a guarded path: the size of each file, and how many writes and
// written bytes there may be in each Per, or without it in the session.
type AtMost struct {
	Bytes      *int64 `json:"bytes,omitzero"`
	Writes     *int64 `json:"writes,omitzero"`
	TotalBytes *int64 `json:"total_bytes,omitzero"`
	Per        string `json:"per,omitzero"`
}

var secondsPer = map[string]int64{"second": 1, "minute": 60, "hour": 3600, "day": 86400}

// Where returns the guard's conditions as a door's row has them.
func (g Guard) Where() *Where {
	w := &Where{
		AppendOnly: g.AppendOnly, Section: g.Section, Schema: g.Schema, Range: g.Range,
		After: g.After, Approval: g.Approval, Executable: g.Executable,
	}
	if most := g.AtMost; most != nil {
		w.MaxBytes = most.Bytes
		if most.Writes != nil {
			w.Count = &Count{Max: *most.Writes, Seconds: secondsPer[most.Per]}
		}
		if most.TotalBytes != nil {
			w.Total = &Total{Max: *most.TotalBytes, Seconds: secondsPer[most.Per]}
		}
	}
	return w
}

func (f *Files) check(c *checker, at string) {
	each(c, at+"/read", f.Read, checkPath)
	each(c, at+"/write", f.Write, checkPath)
	each(c, at+"/exec", f.Exec, checkPath)
	each(c, at+"/hide", f.Hide, checkPattern)
	each(c, at+"/read_only", f.ReadOnly, checkPath)
	each(c, at+"/shield", f.Shield, checkPath)
	each(c, at+"/watch", f.Watch, checkPattern)
	each(c, at+"/review", f.Review, checkPath)
	each(c, at+"/sockets", f.Sockets, checkPath)
	each(c, at+"/devices", f.Devices, checkPath)
	each(c, at+"/git", f.Git, checkPath)
	if f.Target != "" {
		c.name(at+"/target", f.Target)
	}
	for i, g := range f.Guard {
		at := index(at+"/guard", i)
		c.add(at+"/path", checkPath(g.Path))
		g.check(c, at)
	}
	f.Bucket.check(c, at+"/bucket")
}

func (g Guard) check(c *checker, at string) {
	if most := g.AtMost; most != nil {
		most.check(c, at+"/at_most")
	}
	g.Where().check(c, at)
}

func (m *AtMost) check(c *checker, at string) {
	c.limit(at+"/bytes", m.Bytes)
	c.limit(at+"/writes", m.Writes)
	c.limit(at+"/total_bytes", m.TotalBytes)
	if m.Per != "" {
		oneOf(c, at+"/per", m.Per, "second", "minute", "hour", "day")
		c.require(m.Writes != nil || m.TotalBytes != nil, at+"/per", "applies to writes and total_bytes, and neither is set")
	}
}
