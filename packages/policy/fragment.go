package policy

// Fragment is an entry of a document's "with": rows of a lower level, which
// pass down unchanged until they reach it.
type Fragment struct {
	Level int `json:"level"`
	// Notes says why the rows are there. Reports give it as their origin.
	Notes string `json:"notes,omitzero"`

	// The keys of level 3.
	Grants

	// The keys of level 2.
	Rows  []Row  `json:"rows,omitzero"`
	Doors []Door `json:"doors,omitzero"`
	Edges []Edge `json:"edges,omitzero"`
}

func (c *checker) fragments(with []Fragment) {
	for i, f := range with {
		at := index("/with", i)
		switch f.Level {
		case 3:
			onlyKeys(c, at, f, "belongs in a fragment of level 2", "level", "notes", "files", "network", "process", "env", "home", "secrets", "model", "commands")
			f.check(c, at)
		case 2:
			onlyKeys(c, at, f, "belongs in a fragment of level 3", "level", "notes", "rows", "doors", "edges")
			c.appRows(at+"/rows", f.Rows)
			c.doors(at+"/doors", f.Doors)
		default:
			c.require(false, at+"/level", "must be 3 or 2")
		}
	}
}
