package policy

// Intent is a level-5 document: one sentence.
type Intent struct {
	PBP     int        `json:"pbp"`
	Level   int        `json:"level"`
	Contain Sentence   `json:"contain"`
	With    []Fragment `json:"with,omitzero"`
}

// Sentence says who is contained, and what it may reach.
type Sentence struct {
	Agent     string   `json:"agent"`
	Workspace string   `json:"workspace"`
	Sites     []string `json:"sites,omitzero"`
	Secrets   []string `json:"secrets,omitzero"`
	Profile   string   `json:"profile,omitzero"`
	Budget    *Budget  `json:"budget,omitzero"`
	ProfileOptions
}

// Budget caps what the app may use, and what it may have of doors.
type Budget struct {
	Caps
	Keys Keys `json:",embed"`
}

// Caps are those that the kernel holds. Zero, like an absent key, means no cap.
type Caps struct {
	MemoryMB *int64 `json:"memory_mb,omitzero"`
	Pids     *int64 `json:"pids,omitzero"`
	Seconds  *int64 `json:"seconds,omitzero"`
}

func (d *Intent) identify() (int, string) { return 5, d.Contain.Agent }

func (d *Intent) check(c *Checker) {
	c.head(d.PBP, d.Level, 5)
	s := &d.Contain
	c.Name("/contain/agent", s.Agent)
	c.Require(s.Workspace != "", "/contain/workspace", "is required")
	c.Add("/contain/workspace", CheckPath(s.Workspace))
	Each(c, "/contain/sites", s.Sites, c.Site)
	Each(c, "/contain/secrets", s.Secrets, c.secret)
	if s.Profile != "" {
		c.profileName("/contain/profile", s.Profile)
	}
	decodeKeys[Sentence](c, "/contain", &s.Keys)
	s.check(c, "/contain")
	if b := s.Budget; b != nil {
		decodeKeys[Budget](c, "/contain/budget", &b.Keys)
		b.check(c, "/contain/budget")
		c.keys("/contain/budget", b.Keys, InBudget)
	}
	c.fragments("/with", d.With, 5)
}

func (b *Caps) check(c *Checker, at string) {
	c.Limit(at+"/memory_mb", b.MemoryMB)
	c.Limit(at+"/pids", b.Pids)
	c.Limit(at+"/seconds", b.Seconds)
}
