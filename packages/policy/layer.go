package policy

import (
	"maps"
	"slices"
	"strings"
)

// Ceiling is a layer in the words of level 3. It grants nothing: each key that
// it has bounds that noun, and the others are left as they are.
type Ceiling struct {
	// Name is what messages call the layer.
	Name  string `json:"name"`
	Notes string `json:"notes,omitzero"`
	Grants
	// Doors has rows of level 2 by a door's vocabulary, for what has no noun.
	Doors map[string][]Row `json:"doors,omitzero"`
}

// Noun is something that a layer can bound. Beside these, a door's vocabulary
// is the noun for those of its rows that grant.
type Noun string

// The nouns.
const (
	NounRead    Noun = "read"
	NounWrite   Noun = "write"
	NounExec    Noun = "exec"
	NounSocket  Noun = "socket"
	NounDevice  Noun = "device"
	NounConnect Noun = "connect"
	NounPublish Noun = "publish"
	NounRoutes  Noun = "routes" // pinned addresses and the proxy
	NounEnv     Noun = "env"
	NounEdges   Noun = "edges"
)

// Layer is a layer at level 2, as a manifest records it.
type Layer struct {
	Name string `json:"name"`
	// Whole says that the layer was a manifest: it bounds every noun, and each
	// role by that role's own rows. Otherwise it bounds only the nouns in Bounds,
	// alike for every role.
	Whole  bool   `json:"whole,omitzero"`
	Bounds []Noun `json:"bounds,omitzero"`
	App    App    `json:"app,omitzero"`
	// Rows are for whichever target serves the vocabulary that is their key.
	Rows map[string][]Row `json:"rows,omitzero"`
	// Needs are paths that a door may have though the app may not.
	Needs []Row `json:"needs,omitzero"`
	// Doors are the nodes that the layer names.
	Doors          []Door           `json:"doors,omitzero"`
	Edges          []Edge           `json:"edges,omitzero"`
	Commands       []CommandProfile `json:"commands,omitzero"`
	CommandSeconds int64            `json:"command_seconds,omitzero"`
	// With has the fragments of level 1 that the layer allows.
	With []Fragment `json:"with,omitzero"`
	// Took is what the layer did to the manifest that records it.
	Took []Taken `json:"took,omitzero"`
}

// Bound reports whether the layer bounds a noun.
func (l *Layer) Bound(noun Noun) bool { return l.Whole || slices.Contains(l.Bounds, noun) }

// AddBounds makes the layer bound nouns.
func (l *Layer) AddBounds(nouns ...Noun) { l.Bounds = append(l.Bounds, nouns...) }

// AddRows adds to the layer's rows for a vocabulary.
func (l *Layer) AddRows(vocabulary string, rows ...Row) {
	if len(rows) == 0 {
		return
	} else if l.Rows == nil {
		l.Rows = map[string][]Row{}
	}
	l.Rows[vocabulary] = append(l.Rows[vocabulary], rows...)
}

// RowsFor returns the layer's rows for a vocabulary, with those of a door that it names.
func (l *Layer) RowsFor(vocabulary string) []Row {
	if d := DoorIn(l.Doors, vocabulary); d != nil {
		return slices.Concat(l.Rows[vocabulary], d.Rows)
	}
	return l.Rows[vocabulary]
}

// Taken is one way in which a manifest was wider than a layer.
type Taken struct {
	// Of is the role that had it: "app", a door's, or a command profile's.
	Of string `json:"of"`
	// Row is what the layer took away or, with Imposed, the restriction that it added.
	Row     string `json:"row"`
	Imposed bool   `json:"imposed,omitzero"`
	// Left is what remains of the row.
	Left []string `json:"left,omitzero"`
	Note string   `json:"note,omitzero"`
}

// String says what the layer did, as in "took away write . (leaving write ./out)".
func (t Taken) String() string {
	text := "took away " + t.Row
	if t.Imposed {
		text = "imposed " + t.Row
	}
	if t.Left != nil {
		text += " (leaving " + strings.Join(t.Left, ", ") + ")"
	}
	if t.Note != "" {
		text += " (" + t.Note + ")"
	}
	return text
}

// Pin records that a compiler outside this program was asked.
type Pin struct {
	Level int    `json:"level"`
	URL   string `json:"url"`
	// Authority is the hash of the certificate that vouched for the compiler.
	Authority Hash `json:"authority"`
	// Asked and Answer are the hashes of the documents that went there and back.
	// At level 2 they are left out, being the chain's own levels 2 and 1.
	Asked  Hash `json:"asked,omitzero"`
	Answer Hash `json:"answer,omitzero"`
}

// maxLayers bounds the work of one compilation.
const maxLayers = 32

func (c *Checker) ceilings(at string, layers []Ceiling) {
	c.Require(len(layers) <= maxLayers, at, "has more than 32 layers")
	for i := range layers {
		at, l := Index(at, i), &layers[i]
		c.layerName(at+"/name", l.Name)
		decodeGrants[Ceiling](c, at, &l.Grants)
		l.check(c, at)
		c.rowsByDoor(at+"/doors", l.Doors)
	}
}

func (c *Checker) layerName(at, name string) {
	c.Require(name != "" && len(name) <= 1024 && !HasControl(name), at, "must be 1 to 1024 bytes, without control characters")
}

func (c *Checker) rowsByDoor(at string, rows map[string][]Row) {
	for _, vocabulary := range slices.Sorted(maps.Keys(rows)) {
		c.Name(at, vocabulary)
		c.Rows(at+"/"+vocabulary, rows[vocabulary])
	}
}

func (d *Manifest) checkLayers(c *Checker) {
	c.Require(len(d.Layers) <= maxLayers, "/layers", "has more than 32 layers")
	for i, l := range d.Layers {
		at := Index("/layers", i)
		c.layerName(at+"/name", l.Name)
		c.appRows(at+"/app/rows", l.App.Rows)
		c.appRows(at+"/needs", l.Needs)
		Each(c, at+"/app/env", l.App.Env, CheckEnv)
		l.App.Limits.check(c, at+"/app/limits")
		c.Limit(at+"/command_seconds", &l.CommandSeconds)
		c.rowsByDoor(at+"/rows", l.Rows)
		c.Doors(at+"/doors", l.Doors)
		c.fragments(at+"/with", l.With, 1)
	}
	for _, written := range slices.Sorted(maps.Keys(d.Places)) {
		c.Add("/places", CheckPath(written))
		c.Add("/places", CheckAbsolute(d.Places[written]))
	}
	for i, pin := range d.Compilers {
		at := Index("/compilers", i)
		c.Require(pin.Level >= 2 && pin.Level <= 5, at+"/level", "must be 5, 4, 3 or 2")
		c.Require(pin.URL != "" && !HasControl(pin.URL), at+"/url", "is required, without control characters")
		c.hash(at+"/authority", pin.Authority)
	}
	c.Catalogue("/catalogue", d.Catalogue)
}
