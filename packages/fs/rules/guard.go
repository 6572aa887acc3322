package fsrules

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Guard is a path that the app may write only through the fs door, under conditions.
type Guard struct {
	Path       string          `json:"path"`
	AppendOnly bool            `json:"append_only,omitzero"`
	AtMost     *AtMost         `json:"at_most,omitzero"`
	Section    *policy.Section `json:"section,omitzero"`
	Schema     jsontext.Value  `json:"schema,omitzero"`
	Range      *policy.Range   `json:"range,omitzero"`
	After      string          `json:"after,omitzero"`
	Approval   bool            `json:"approval,omitzero"`
	Executable bool            `json:"executable,omitzero"`
}

// AtMost limits a guarded path: the size of each file, and how many writes and
// written bytes there may be in each Per, or without it in the session.
type AtMost struct {
	Bytes      *int64 `json:"bytes,omitzero"`
	Writes     *int64 `json:"writes,omitzero"`
	TotalBytes *int64 `json:"total_bytes,omitzero"`
	Per        string `json:"per,omitzero"`
}

// Where returns the guard's conditions as a door's row has them.
func (g Guard) Where() *policy.Where {
	w := &policy.Where{
		AppendOnly: g.AppendOnly, Section: g.Section, Schema: g.Schema, Range: g.Range,
		After: g.After, Approval: g.Approval, Executable: g.Executable,
	}
	if most := g.AtMost; most != nil {
		w.MaxBytes = most.Bytes
		if most.Writes != nil {
			w.Count = &policy.Count{Max: *most.Writes, Seconds: policy.SecondsPer(most.Per)}
		}
		if most.TotalBytes != nil {
			w.Total = &policy.Total{Max: *most.TotalBytes, Seconds: policy.SecondsPer(most.Per)}
		}
	}
	return w
}

func (g Guard) check(c *policy.Checker, at string) {
	if most := g.AtMost; most != nil {
		most.check(c, at+"/at_most")
	}
	c.Where(at, g.Where())
}

func (m *AtMost) check(c *policy.Checker, at string) {
	c.Limit(at+"/bytes", m.Bytes)
	c.Limit(at+"/writes", m.Writes)
	c.Limit(at+"/total_bytes", m.TotalBytes)
	if m.Per != "" {
		c.Period(at+"/per", m.Per)
		c.Require(m.Writes != nil || m.TotalBytes != nil, at+"/per", "applies to writes and total_bytes, and neither is set")
	}
}

// OutputGuard has those conditions of a [Guard] that suit a whole folder.
type OutputGuard struct {
	AppendOnly bool           `json:"append_only,omitzero"`
	AtMost     *AtMost        `json:"at_most,omitzero"`
	Schema     jsontext.Value `json:"schema,omitzero"`
	Approval   bool           `json:"approval,omitzero"`
}

// at returns the guard of one folder.
func (g *OutputGuard) at(folder string) Guard {
	return Guard{Path: folder, AppendOnly: g.AppendOnly, AtMost: g.AtMost, Schema: g.Schema, Approval: g.Approval}
}

func checkGuards(c *policy.Checker, at string, guards []Guard) {
	for i, g := range guards {
		c.Add(policy.Index(at, i)+"/path", policy.CheckPath(g.Path))
		g.check(c, policy.Index(at, i))
	}
}

func checkOutputGuard(c *policy.Checker, at string, g *OutputGuard) { g.at("").check(c, at) }
