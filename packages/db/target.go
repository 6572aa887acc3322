package dbdoor

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// Target is an SQL engine. The door writes the statements; no error of a target may
// quote a stored value. Its methods are called concurrently.
type Target interface {
	Dialect() Dialect
	Begin(ctx context.Context, access Access) (Tx, error)
	Close()
}

// Access is what a transaction will do.
type Access uint8

// The kinds of access.
const (
	Reads Access = iota
	Writes
	// Meters also uses the ledger. Such transactions run one after another, in
	// whatever process, and each sees all that the earlier ones did.
	Meters
)

// Tx is a transaction.
type Tx interface {
	// Tables returns the names of the tables and views, sorted.
	Tables(ctx context.Context) ([]string, error)
	// Table returns nil if none has exactly that name.
	Table(ctx context.Context, name string) (*Table, error)
	// Query runs one statement, and stops at the first error of each, which may be nil.
	Query(ctx context.Context, sql string, args []Value, each func([]Value) error) error
	Commit(ctx context.Context) error
	// Close undoes whatever has not been committed.
	Close()
}

// Dialect is the SQL that differs between engines.
type Dialect struct {
	// Parameter comes before a parameter's number.
	Parameter string
	// Abort follows INSERT and UPDATE, so that no conflict replaces or skips a record.
	Abort string
	// Find is a function of a text and a part, which gives 0 if the part is not there.
	Find string
	// Now is the time in whole Unix seconds.
	Now string
	// Exists is a query that returns a record if the table of a quoted name exists.
	Exists string
	// Types has the column types of a new table, and Serial that of a lone integer key.
	Types  map[Kind]string
	Serial string
}

// Table is a table or a view.
type Table struct {
	Name string
	// Schema is the quoted name of its schema and a dot, or "". Its ledger is kept there.
	Schema  string
	Columns []Column
	// View says that its records are another table's: it is a view or a partition.
	View bool
	// Parts names its partitions, and theirs.
	Parts []string
	// ConstraintGroups are the sets of columns that one constraint judges together. A computed
	// column that has a constraint is in one, even alone.
	ConstraintGroups [][]string
}

// Column is a column of a table.
type Column struct {
	Name string `json:"name"`
	Kind Kind   `json:"type"`
	// Key says that it is part of the primary key.
	Key       bool `json:"key,omitzero"`
	Required  bool `json:"required,omitzero"`
	Generated bool `json:"generated,omitzero"`
	// From has the columns that it is computed from. It may have too many.
	From []string `json:"-"`
	// Scale, if set, is how many decimal places it keeps: -2 is whole hundreds.
	Scale *int `json:"-"`
	// Collate, if set, is the clause under which it compares.
	Collate string `json:"-"`
}

func (t *Table) column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

func (t *Table) ref() string { return t.Schema + Quote(t.Name) }

// Quote returns a name as an identifier of SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// ErrUnreachable is wrapped by a failure that may pass by itself. A door starts in spite of it.
var ErrUnreachable = errors.New("the database cannot be reached")

// Constraint is a kind of constraint of the database's own.
type Constraint string

// The kinds of constraint, as a refusal words them.
const (
	Unique  Constraint = "a value that must be unique is taken"
	NotNull Constraint = "a required column has no value"
	Foreign Constraint = "a record refers, or would refer, to one that is not there"
	Other   Constraint = "a check or a trigger refused the change"
)

// Broken returns the error for a change that the database refused. It has none of
// the engine's words, which may quote a hidden column.
func Broken(c Constraint) error {
	return wire.Verdict{Allowed: true, Status: http.StatusConflict, Reason: "the database's own constraint: " + string(c)}
}

// Unfit returns the error for a value that a column's type cannot hold.
func Unfit(why string) error {
	return wire.Reject(http.StatusBadRequest, "a value does not fit its column: %s", why)
}

// MaxRecord is the most that a target reads of one record. No answer could hold more.
const MaxRecord = 32 << 20

// TooLarge returns the error for work that the engine has no room for.
func TooLarge(why string) error {
	return wire.Reject(http.StatusRequestEntityTooLarge, "the request is too large: %s", why)
}
