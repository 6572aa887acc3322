package dbrules

import (
	"cmp"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// database is every database key of a document, together.
type database struct {
	Database
	// at is where the first one was written.
	at string
	// listed says that there is a list of tables, even an empty one.
	listed bool
}

func gather(b *vocabulary.Builder) (*database, error) {
	d := new(database)
	for _, source := range b.Sources {
		if err := d.add(source.At+"/database", DatabaseKey.Get(source.Keys)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *database) add(at string, keys *Database) error {
	if keys == nil {
		return nil
	}
	if source := keys.SQLite + keys.Postgres; source != "" && d.SQLite+d.Postgres != "" && (source != d.SQLite+d.Postgres || keys.Secret != d.Secret) {
		return policy.Errorf(at, "a session has one database, and another is named already")
	}
	d.at, d.Twin, d.Tables = cmp.Or(d.at, at), d.Twin || keys.Twin, append(d.Tables, keys.Tables...)
	d.listed = d.listed || keys.Tables != nil
	d.SQLite, d.Postgres, d.Secret = cmp.Or(d.SQLite, keys.SQLite), cmp.Or(d.Postgres, keys.Postgres), cmp.Or(d.Secret, keys.Secret)
	return nil
}

func (d *database) hasSource() bool { return d.Twin || d.SQLite+d.Postgres != "" }

func (d *database) rows() (rows []policy.Row) {
	for _, t := range d.Tables {
		rows = append(rows, t.Rows()...)
	}
	return rows
}

// door returns the db door. It hides an SQLite file from the app, and gives a server's site to the door alone.
func (d *database) door(b *vocabulary.Builder) (policy.Door, error) {
	name := "sharness.db.sqlite"
	if d.Twin {
		name += ".twin"
	} else if d.Postgres != "" {
		name = "sharness.db.postgres"
	}
	door, err := b.Target(name)
	if err != nil {
		return door, policy.Errorf(d.at, "%v", err)
	}
	door.Rows = append(door.Rows, d.rows()...)
	door.Root = d.SQLite
	if door.Root != "" {
		need := policy.Row{Resource: door.Root, Op: policy.OpRead}
		if !d.Twin && slices.ContainsFunc(door.Rows, func(r policy.Row) bool { return r.Op != OpSelect }) {
			need.Op = policy.OpWrite
		}
		door.Needs = []policy.Row{need}
		b.Manifest.App.Rows = append(b.Manifest.App.Rows, masks(door.Root)...)
	}
	if p, err := ParsePostgres(d.Postgres); err == nil && !d.Twin {
		row := policy.Row{Resource: d.Postgres, Op: OpPostgres}
		if d.Secret != "" {
			row.Where = &policy.Where{Secret: d.Secret}
		}
		door.Rows = append(door.Rows, row)
		if p.Roots != "" {
			door.Needs = []policy.Row{{Resource: p.Roots, Op: policy.OpRead}}
		}
		return door, b.Route(vocabulary.Route{Role: door.Role(), Site: p.Site.Row()})
	}
	return door, nil
}

// masks returns the app's rows that hide an SQLite file, if there is one.
func masks(file string) (rows []policy.Row) {
	if file == "" {
		return nil
	}
	for _, path := range append([]string{file}, SideFiles(file)...) {
		rows = append(rows, policy.Row{Resource: policy.QuotePattern(path), Op: policy.OpHide})
	}
	return rows
}

// Compile implements [vocabulary.Vocabulary].
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	d, err := gather(b)
	switch {
	case err != nil, d.at == "":
		return err
	case !d.hasSource():
		return policy.Errorf(d.at, "needs sqlite, postgres or twin")
	case d.Tables == nil:
		return policy.Errorf(d.at, `needs tables; {"name": "*"} lets the app read them all`)
	}
	b.Then(func() error { // hashes fix the order of the doors, and this one is not the first
		door, err := d.door(b)
		b.AddDoor(door)
		return err
	})
	return nil
}

// Bound bounds the tables and, if the layer names a database, allows just that one.
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	d, err := gather(b)
	if err != nil {
		return err
	}
	if d.listed || d.hasSource() {
		b.Layer.AddBounds(Name)
	}
	if !d.hasSource() {
		b.Layer.AddRows(Name, d.rows()...)
		return nil
	}
	if !d.listed {
		d.Tables = []Table{{Name: "*", Allow: TableOps()}}
	}
	b.Then(func() error {
		door, err := d.door(b)
		b.AllowDoor(door)
		return err
	})
	return nil
}
