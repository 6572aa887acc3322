package policy

import (
	"reflect"
	"slices"
	"strconv"
)

// Fragment is an entry of a document's "with": rows of a lower level, which
// pass down unchanged until they reach it.
type Fragment struct {
	Level int `json:"level"`
	// Notes says why the rows are there. Reports give it as their origin.
	Notes string `json:"notes,omitzero"`

	// The keys of level 4. Profile defines the one that the document names.
	Profile *Profile `json:"profile,omitzero"`
	Blanks  *Blanks  `json:"blanks,omitzero"`

	// The keys of level 3.
	Grants
	Layers []Ceiling `json:"layers,omitzero"`

	// The keys of level 2.
	Rows  []Row  `json:"rows,omitzero"`
	Doors []Door `json:"doors,omitzero"`
	Edges []Edge `json:"edges,omitzero"`

	// The keys of level 1, for the process with that role, or else the app.
	Role    string   `json:"role,omitzero"`
	Mounts  []Mount  `json:"mounts,omitzero"`
	Seccomp []Filter `json:"seccomp,omitzero"`
}

// fragments checks the "with" of a document of the given level.
func (c *Checker) fragments(at string, with []Fragment, level int) {
	ownKeys := [...][]string{
		1: {"role", "mounts", "seccomp"},
		2: {"rows", "doors", "edges"},
		3: append(c.doors.keysOf(reflect.TypeFor[Grants]()), "layers"),
		4: {"profile", "blanks"},
	}
	for i := range with {
		at, f := Index(at, i), &with[i]
		decodeGrants[Fragment](c, at, &f.Grants)
		if highest := min(level, 4); f.Level < 1 || f.Level > highest {
			reason := "must be " + [...]string{1: "1", 2: "2 or 1", 3: "3, 2 or 1", 4: "4, 3, 2 or 1"}[highest]
			if f.Level == 3 || f.Level == 4 {
				reason += "; a fragment of level " + strconv.Itoa(f.Level) + " needs a document of that level or above"
			}
			c.Require(false, at+"/level", reason)
			continue
		}
		used := usedKeys(reflect.ValueOf(*f))
		for other := 4; other >= 1; other-- {
			for _, key := range ownKeys[other] {
				c.Require(other == f.Level || !slices.Contains(used, key), at+"/"+key, "belongs in a fragment of level "+strconv.Itoa(other))
			}
		}
		f.checkKeys(c, at)
	}
}

func (f *Fragment) checkKeys(c *Checker, at string) {
	switch f.Level {
	case 4:
		f.Profile.checkAt(c, at+"/profile")
		f.Blanks.check(c, at+"/blanks")
	case 3:
		f.check(c, at)
		c.ceilings(at+"/layers", f.Layers)
	case 2:
		c.appRows(at+"/rows", f.Rows)
		c.Doors(at+"/doors", f.Doors)
	case 1:
		c.Require(f.Role == "" || IsRole(f.Role), at+"/role", `must be a role such as "app" or "fs/disk"`)
		for i, m := range f.Mounts {
			OneOf(c, Index(at+"/mounts", i)+"/kind", m.Kind, MountBind, MountScratch, MountText, MountHide, MountReadOnly, MountShield)
		}
		p := Confinement{Mounts: f.Mounts, Network: Netns{Kind: NetnsPrivate}, Seccomp: append([]Filter{FilterBase}, f.Seccomp...)}
		p.check(c, at)
	}
}

// Merged returns the manifest with the rows, doors and edges of its fragments of
// level 2 as its own. If it has no such fragment, that is the manifest itself.
func (d *Manifest) Merged() *Manifest {
	if !slices.ContainsFunc(d.With, func(f Fragment) bool { return f.Level == 2 }) {
		return d
	}
	m := *d
	m.With, m.App.Rows, m.Doors, m.Edges = nil, slices.Clone(d.App.Rows), slices.Clone(d.Doors), slices.Clone(d.Edges)
	for _, f := range d.With {
		if f.Level == 1 {
			m.With = append(m.With, f)
		}
		m.App.Rows, m.Doors, m.Edges = append(m.App.Rows, f.Rows...), append(m.Doors, f.Doors...), append(m.Edges, f.Edges...)
	}
	return &m
}
