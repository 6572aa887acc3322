package chain

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// OpCap is the op of a report's row for a cap. Its resource is "memory", "pids"
// or "seconds".
const OpCap policy.Op = "cap"

// Row is a row of a report.
type Row struct {
	policy.Row
	// Limit is the number of an [OpCap] row.
	Limit int64 `json:"limit,omitzero"`
	// Door names the door whose row this is. The app's own rows have none.
	Door string `json:"door,omitzero"`
	// From says where the row came from, and Level at which level it was written.
	From  string `json:"from"`
	Level int    `json:"level"`
	// Builtin says that a built-in profile or preset brought the row, not the person.
	Builtin bool `json:"-"`
	policy.Hold
	// Uncovered says what the holder leaves open on any host. The launcher sets it, with the hold.
	Uncovered string `json:"-"`

	// ofCommands says that the subject is the door that runs commands, or one of their profiles.
	ofCommands bool
}

func (r Row) String() string {
	if r.Op != OpCap {
		return r.Row.String()
	}
	unit := map[string]string{"memory": "MB of memory", "pids": "processes and threads", "seconds": "seconds"}
	return fmt.Sprintf("at most %d %s", r.Limit, unit[r.Resource])
}

// Rows returns every row of the chain with its origin. What holds each is for
// the launcher to say.
func (c Chain) Rows() []Row {
	m := Body[*policy.Manifest](c)
	if m == nil {
		m = manifestOf(Body[*policy.Mechanisms](c))
	}
	rows, origins := flatten(c.Doors(), m), c.origins()
	rest := Row{From: "the policy", Level: c[0].Level()}
	if role := Body[*policy.Role](c); role != nil {
		rest = profileOrigin(role)
	}
	for i, row := range rows {
		origin, ok := origins[row.asWritten().String()]
		if !ok && (row.Where != nil && row.Where.Secret != "" || c.Doors().Definition(policy.VocabularyOf(policy.RoleOf(row.Door))).HoldsSecrets) {
			origin = Row{From: "the secrets", Level: c[0].Level()} // their rows depend on the sites of every source
		} else if !ok {
			origin = rest
		}
		rows[i].From, rows[i].Level, rows[i].Builtin = origin.From, origin.Level, origin.Builtin
	}
	return rows
}

// OwnRows returns those of a report's rows that are the app's, and no door's.
func OwnRows(rows []Row) (own []policy.Row) {
	for _, row := range rows {
		if row.Door == "" && row.Subject == "" {
			own = append(own, row.Row)
		}
	}
	return own
}

func profileOrigin(role *policy.Role) Row {
	return Row{From: "profile " + role.Profile, Level: 4, Builtin: slices.Contains(l4.Profiles(), role.Profile)}
}

func flatten(doors policy.Vocabularies, m *policy.Manifest) (rows []Row) {
	for _, row := range m.App.Rows {
		rows = append(rows, Row{Row: row})
	}
	limits := m.App.Limits
	for i, limit := range []int64{limits.MemoryMB, limits.Pids, limits.Seconds} {
		if limit > 0 {
			rows = append(rows, Row{Row: policy.Row{Op: OpCap, Resource: []string{"memory", "pids", "seconds"}[i]}, Limit: limit})
		}
	}
	for _, door := range m.Doors {
		for _, row := range door.Rows {
			rows = append(rows, Row{Row: row, Door: door.Name})
		}
	}
	rows = append(rows, commandRows(doors, m)...)
	for i, row := range rows {
		rows[i].ofCommands = doors.Definition(policy.VocabularyOf(row.Subject)).RunsCommands
	}
	return rows
}

// origins compiles each source of rows alone, to see which rows are its.
func (c Chain) origins() map[string]Row {
	origins, doors := map[string]Row{}, c.Doors()
	claim := func(f policy.Fragment, origin Row) {
		for _, door := range policy.Having[policy.Completer](doors) {
			if whole := f.Grants; door.Complete(&whole) != "" { // the key only adds to another source's
				f.Keys = maps.Clone(f.Keys)
				maps.DeleteFunc(f.Keys, func(name string, value jsontext.Value) bool { return !bytes.Equal(value, whole.Keys[name]) })
			}
		}
		m, err := l3.Compile(doors, &policy.Nouns{With: []policy.Fragment{f}})
		if err != nil {
			return
		}
		for _, row := range flatten(doors, m) {
			origins[row.String()] = origin
		}
	}
	// claimFilled claims the keys that blanks go into.
	claimFilled := func(keys policy.Keys, origin Row) {
		for _, blank := range policy.DistinctBy(doors.Keys(policy.InBlanks, policy.InBudget), func(k policy.Key) string { return k.Fills }) {
			if value := keys[blank.Fills]; value != nil {
				g := policy.Grants{Keys: policy.Keys{blank.Fills: value}}
				complete(doors, &g)
				claim(policy.Fragment{Grants: g}, origin)
			}
		}
	}
	if role := Body[*policy.Role](c); role != nil {
		if preset, ok := l4.PresetOf(role); ok {
			claim(policy.Fragment{Grants: policy.Grants{Network: &policy.Network{Sites: preset.Sites}}}, Row{From: "preset " + role.ID, Level: 4, Builtin: true})
		}
		role, _ := l4.Gather(doors, role) // it has compiled
		b, from := role.Blanks, map[int]string{5: "the sentence", 4: "the blanks"}[c[0].Level()]
		claim(policy.Fragment{Grants: policy.Grants{
			Files:   policy.Files{Read: []string{b.Workspace}, Write: []string{b.Workspace}},
			Network: &policy.Network{Sites: b.Sites},
			Process: policy.Process{MaxMemoryMB: b.MemoryMB, MaxPids: b.Pids, MaxSeconds: b.Seconds},
		}}, Row{From: from, Level: c[0].Level()})
		claim(policy.Fragment{Grants: l4.Shaped(doors, Body[*policy.Role](c))}, Row{From: from, Level: c[0].Level()})
		claimFilled(Body[*policy.Nouns](c).Keys, Row{From: from, Level: c[0].Level()})
		if profile, err := l4.ProfileOf(Body[*policy.Role](c)); err == nil {
			claimFilled(profile.Grants.Keys, profileOrigin(role))
		}
	}
	if nouns := Body[*policy.Nouns](c); nouns != nil {
		for i, f := range nouns.With {
			claim(f, Row{From: cmp.Or(f.Notes, "with["+strconv.Itoa(i)+"]"), Level: f.Level})
		}
	}
	return origins
}

// manifestOf reads the rows back from a document that was written at level 1.
func manifestOf(m *policy.Mechanisms) *policy.Manifest {
	app := m.Processes[0]
	manifest := &policy.Manifest{App: policy.App{Limits: app.Limits}}
	add := func(row policy.Row) { manifest.App.Rows = append(manifest.App.Rows, row) }
	for _, mount := range app.Mounts {
		switch mount.Kind {
		case policy.MountGit, policy.MountHide, policy.MountReadOnly, policy.MountShield, policy.MountReview:
			add(policy.Row{Resource: mount.Path, Op: policy.Op(mount.Kind)})
		case policy.MountBind:
			for _, access := range mount.Access {
				op := policy.Op(access)
				if access == policy.AccessConnect { // as an op, that word is for ports
					op = policy.OpSocket
				}
				add(policy.Row{Resource: mount.Path, Op: op})
			}
		}
	}
	for _, port := range app.Network.ConnectTCP {
		add(policy.PortRow(policy.OpConnect, port))
	}
	for _, port := range app.Network.Publish {
		add(policy.PortRow(policy.OpPublish, port))
	}
	for _, p := range m.Processes[1:] {
		manifest.Doors = append(manifest.Doors, *p.Door)
	}
	return manifest
}
