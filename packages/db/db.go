// Package dbdoor is the door sharness.db: tables under rows.
//
// It takes structured requests and never SQL. It holds the routes and the rules, and
// writes every statement, with quoted names from the database's own catalogue and
// bound values. A [Target] runs them, and becomes a node through [Door].
//
// A change is made first and judged afterwards, on the values that the database
// says it stored, in the same transaction. So no default, rounding or conversion
// comes between a rule and the record.
package dbdoor

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync/atomic"

	dbhost "github.com/sharness-ai/sharness-go/packages/db/host"
	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/db.json
	vectors []byte
)

const (
	opBatch  policy.Op = "batch"
	opTables policy.Op = "tables"
)

// Main is the program sharness-ai-db, which calls a door or starts a target's program.
func Main() {
	door.Door{Name: "sharness.db", Accepts: accepts, Emits: emits, Vectors: vectors}.Main()
}

// Door returns the node for one target. emits is the text of its EMITS.json, and
// open takes the target's own rows out of the setup.
func Door(name string, mode policy.Mode, emits []byte, open func(*door.Setup) (Target, error)) door.Door {
	return door.Door{
		Name: name, Mode: mode, Accepts: accepts, Emits: emits, Vectors: vectors,
		CheckExtra: startup.CheckExtra[dbhost.Config],
		Open: func(setup door.Setup) (door.Service, error) {
			target, err := open(&setup)
			if err != nil {
				return door.Service{}, err
			}
			s := &service{target: target, dialect: target.Dialect(), ask: setup.Ask, imposed: startup.ReadExtra[dbhost.Config](setup.Extra).Imposed, rows: map[string][]policy.Row{}}
			if err := s.take(setup.Policy.Rows); err != nil {
				target.Close()
				return door.Service{}, err
			}
			routes := map[policy.Op]door.Handler{opBatch: s.batch, opTables: s.describe}
			for _, op := range dbrules.TableOps() {
				routes[op] = s.single
			}
			return door.Service{Routes: routes, Close: target.Close}, nil
		},
	}
}

type service struct {
	target  Target
	dialect Dialect
	ask     func(context.Context, approval.Question) bool
	// rows are by subject.
	rows map[string][]policy.Row
	// imposed has the rows of layers, which are written for more databases than this one.
	imposed []string
	// verified is set once the rows have been found to fit the database.
	verified atomic.Bool
}

func (s *service) take(rows []policy.Row) error {
	for _, row := range rows {
		if err := dbrules.CheckTableRow(row); err != nil {
			return fmt.Errorf("cannot hold the row %s: %w", row, err)
		}
		s.rows[row.For()] = append(s.rows[row.For()], row)
	}
	err := s.within(context.Background(), Reads, func(context.Context, Tx) error { return nil })
	if errors.Is(err, ErrUnreachable) {
		return nil
	}
	return err
}

// within runs work in a transaction, which it leaves to work to commit.
func (s *service) within(ctx context.Context, access Access, work func(context.Context, Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	tx, err := s.target.Begin(ctx, access)
	if err != nil {
		return err
	}
	defer tx.Close()
	if !s.verified.Load() {
		if err := s.verify(ctx, tx); err != nil {
			return err
		}
		s.verified.Store(true)
	}
	return work(ctx, tx)
}
