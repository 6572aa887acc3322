package sqlite

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
)

// engine has one connection, which its transactions take in turn.
type engine struct {
	conn *sqlite3.Conn
	turn chan struct{}
	// pinned is nil unless an app can reach the file's folder.
	pinned *pinned
}

// URI returns the name under which SQLite opens a path, whatever characters it has.
func URI(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

// Over returns the target that uses a connection, and closes it at the end.
func Over(conn *sqlite3.Conn) (dbdoor.Target, error) { return newEngine(conn, nil) }

func newEngine(conn *sqlite3.Conn, p *pinned) (dbdoor.Target, error) {
	e := &engine{conn: conn, turn: make(chan struct{}, 1), pinned: p}
	err := errors.Join(conn.BusyTimeout(dbdoor.Timeout), conn.Exec("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY"))
	if err != nil {
		e.Close()
		return nil, e.explain(err)
	}
	return e, nil
}

func (e *engine) Dialect() dbdoor.Dialect {
	return dbdoor.Dialect{
		Parameter: "?", Abort: " OR ABORT", Find: "instr", Now: "unixepoch()", Serial: "INTEGER",
		Exists: `SELECT 1 FROM sqlite_schema WHERE '"' || name || '"' = ?1`,
		Types: map[dbdoor.Kind]string{
			dbdoor.Integer: "BIGINT", dbdoor.Decimal: "DECIMAL", dbdoor.Float: "REAL", dbdoor.Text: "TEXT", dbdoor.Bytes: "BLOB", dbdoor.Boolean: "BOOLEAN",
		},
	}
}

func (e *engine) Close() {
	e.conn.Close()
	if e.pinned != nil {
		e.pinned.close()
	}
}

func (e *engine) Begin(ctx context.Context, access dbdoor.Access) (dbdoor.Tx, error) {
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("the database is busy: %w", ctx.Err())
	}
	t, begin := tx{e}, "BEGIN IMMEDIATE"
	if access == dbdoor.Reads {
		begin = "BEGIN"
	}
	var err error
	if p := e.pinned; p != nil {
		p.refusal = nil
		if !p.holds(p.database) {
			err = p.withhold(p.database)
		}
	}
	e.conn.SetInterrupt(ctx)
	if err == nil {
		err = e.conn.Exec(begin)
	}
	if err != nil {
		defer t.Close()
		return nil, e.explain(err)
	}
	return t, nil
}

type tx struct{ *engine }

func (t tx) Commit(context.Context) error { return t.explain(t.conn.Exec("COMMIT")) }

func (t tx) Close() {
	t.conn.SetInterrupt(context.Background())
	if !t.conn.GetAutocommit() {
		_ = t.conn.Exec("ROLLBACK") // if it fails, so does the next BEGIN
	}
	<-t.turn
}

// outOfMemory, deferred, turns the library's panic for SQLITE_NOMEM into an error.
// SQLite itself has returned by then, and its connection stays sound.
func outOfMemory(err *error) {
	if cause := recover(); fmt.Sprint(cause) == "sqlite3: out of memory" {
		*err = dbdoor.TooLarge("it needs more than SQLite's 256 MiB of memory")
	} else if cause != nil {
		panic(cause)
	}
}

func (t tx) Query(_ context.Context, sql string, args []dbdoor.Value, each func([]dbdoor.Value) error) (err error) {
	defer outOfMemory(&err)
	stmt, _, err := t.conn.Prepare(sql)
	if errors.Is(err, sqlite3.ERROR) {
		return err // it is about the schema, since no record has been read
	} else if err != nil {
		return t.explain(err)
	}
	defer stmt.Close()
	for i, arg := range args {
		if err := bind(stmt, i+1, arg); err != nil {
			return err
		}
	}
	for stmt.Step() {
		if each == nil {
			continue
		}
		values, size := make([]dbdoor.Value, stmt.ColumnCount()), 0
		for i := range values {
			if kind := stmt.ColumnType(i); kind == sqlite3.TEXT || kind == sqlite3.BLOB {
				size += len(stmt.ColumnRawBlob(i))
			}
			if size > dbdoor.MaxRecord {
				return dbdoor.TooLarge("one record has more than 32 MiB")
			}
			values[i] = column(stmt, i)
		}
		if err := each(values); err != nil {
			return err
		}
	}
	return t.explain(stmt.Err())
}

func bind(stmt *sqlite3.Stmt, i int, v dbdoor.Value) error {
	switch v.Kind {
	case dbdoor.Null:
		return stmt.BindNull(i)
	case dbdoor.Boolean:
		return stmt.BindBool(i, v.Text == "true")
	case dbdoor.Bytes:
		return stmt.BindBlob(i, []byte(v.Text))
	case dbdoor.Integer:
		n, err := strconv.ParseInt(v.Text, 10, 64)
		return errors.Join(err, stmt.BindInt64(i, n))
	case dbdoor.Decimal, dbdoor.Float:
		f, err := strconv.ParseFloat(v.Text, 64)
		if err != nil || v.Kind == dbdoor.Decimal && float(f).Number().Cmp(v.Number()) != 0 {
			return dbdoor.Unfit("SQLite keeps a decimal as a float, which would change this one; a text column keeps any")
		}
		return stmt.BindFloat(i, f)
	}
	return stmt.BindText(i, v.Text)
}

func column(stmt *sqlite3.Stmt, i int) dbdoor.Value {
	switch stmt.ColumnType(i) {
	case sqlite3.INTEGER:
		return dbdoor.Value{Kind: dbdoor.Integer, Text: strconv.FormatInt(stmt.ColumnInt64(i), 10)}
	case sqlite3.FLOAT:
		return float(stmt.ColumnFloat(i))
	case sqlite3.TEXT:
		return dbdoor.Value{Kind: dbdoor.Text, Text: stmt.ColumnText(i)}
	case sqlite3.BLOB:
		return dbdoor.Value{Kind: dbdoor.Bytes, Text: string(stmt.ColumnRawBlob(i))}
	}
	return dbdoor.Value{}
}

// float returns the shortest digits that stand for f.
func float(f float64) dbdoor.Value {
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return dbdoor.Value{Kind: dbdoor.Float, Text: strconv.FormatFloat(f, format, -1, 64)}
}

// explain drops SQLite's message, which a trigger or a function can fill from a record.
func (e *engine) explain(err error) error {
	code, ok := errors.AsType[sqlite3.ErrorCode](err)
	switch {
	case err == nil:
		return nil
	case e.pinned != nil && e.pinned.refusal != nil:
		return e.pinned.refusal
	case errors.Is(err, sqlite3.CONSTRAINT_UNIQUE), errors.Is(err, sqlite3.CONSTRAINT_PRIMARYKEY):
		return dbdoor.Broken(dbdoor.Unique)
	case errors.Is(err, sqlite3.CONSTRAINT_NOTNULL):
		return dbdoor.Broken(dbdoor.NotNull)
	case errors.Is(err, sqlite3.CONSTRAINT_FOREIGNKEY):
		return dbdoor.Broken(dbdoor.Foreign)
	case errors.Is(err, sqlite3.CONSTRAINT):
		return dbdoor.Broken(dbdoor.Other)
	case errors.Is(err, sqlite3.MISMATCH):
		return dbdoor.Unfit("an integer key needs a whole number")
	case errors.Is(err, sqlite3.FULL):
		return dbdoor.TooLarge("the disk, or the twin, is full")
	case errors.Is(err, sqlite3.INTERRUPT), errors.Is(err, sqlite3.BUSY):
		return fmt.Errorf("the request took more than %v, or another program kept the database locked that long", dbdoor.Timeout)
	case ok:
		return code
	}
	return err
}
