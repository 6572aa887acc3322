package dbdoor

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// keysToKeep returns, for a delete, the once-only keys of inserts. The door may not
// have made the records that go, and their keys must stay used.
func (s *step) keysToKeep() (keys []dbrules.TableLimit) {
	for _, row := range s.rows {
		ofInserts := row.Op == dbrules.OpInsert || row.Op == policy.OpAny
		if s.Op == dbrules.OpDelete && ofInserts && row.Resource == "/"+s.Table && row.Where != nil && row.Where.Once != nil {
			keys = append(keys, dbrules.TableLimit{Row: row, Where: policy.Where{Once: row.Where.Once}})
		}
	}
	return keys
}

// useKeys enters the records' once-only keys in the ledger.
func (s *step) useKeys(stored []record) error {
	done := map[string]bool{}
	for _, l := range slices.Concat(s.limits, s.keysToKeep()) {
		columns, op := slices.Sorted(slices.Values(l.Once)), s.Op
		if op == dbrules.OpDelete {
			op = dbrules.OpInsert
		}
		meter := fmt.Sprintf("once %s /%s %q", op, s.Table, columns)
		if l.Once == nil || done[meter] {
			continue
		}
		done[meter] = true
		holders, err := s.countByKey(columns, stored)
		if err != nil {
			return err
		}
		for _, r := range stored {
			key := r.key(columns)
			fresh, err := s.useKey(meter, key)
			switch name := strings.Join(l.Once, " and "); {
			case err != nil:
				return err
			case s.Op == dbrules.OpDelete:
			case slices.ContainsFunc(columns, func(c string) bool { return r[c].Kind == Null }):
				return deny(l, "%s must have a value", name)
			case !fresh, holders[key] > 1:
				return deny(l, "there has been an %s for this %s already", s.Op, name)
			}
		}
	}
	return nil
}

// key is a hash of the record's folded values.
func (r record) key(columns []string) string {
	var key []byte
	for _, name := range columns {
		text := r[name].folded()
		key = fmt.Appendf(key, "%d:%s", len(text), text)
	}
	return fmt.Sprintf("%x", sha256.Sum256(key))
}

// useKey reports whether the ledger lacked the key.
func (s *step) useKey(meter, key string) (fresh bool, _ error) {
	ledger, err := s.ledger()
	if err != nil {
		return false, err
	}
	err = s.query(s.entry(ledger, meter, key, "1").add(" DO NOTHING RETURNING 1"), func([]Value) error {
		fresh = true
		return nil
	})
	return fresh, err
}

// countByKey counts the table's records that have each inserted key, with those that
// the person made. No engine folds text as the door does, so the engine compares only
// the other columns, once for each value of theirs.
func (s *step) countByKey(columns []string, inserted []record) (map[string]int, error) {
	if s.Op != dbrules.OpInsert {
		return nil, nil
	}
	var exact []string
	var loose []Column
	for _, name := range columns {
		if c := s.table.column(name); c.Kind == Text || c.Kind == Any {
			loose = append(loose, *c)
		} else {
			exact = append(exact, name)
		}
	}
	holders, searched := map[string]int{}, map[string]bool{}
	for _, r := range inserted {
		holders[r.key(columns)] = 0
	}
	for _, r := range inserted {
		q := s.begin("SELECT ", cmp.Or(quoted(loose), "1"), " FROM ", s.table.ref(), " WHERE 1=1")
		for _, name := range exact {
			q.add(" AND ", operand(s.table.column(name)), " = ", q.bind(r[name]))
		}
		sought := fmt.Sprintf("%q", q.args)
		if searched[sought] {
			continue
		}
		searched[sought] = true
		other := maps.Clone(r)
		err := s.query(q, func(values []Value) error {
			for i, c := range loose {
				other[c.Name] = values[i]
			}
			key := other.key(columns)
			if _, wanted := holders[key]; wanted {
				holders[key]++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return holders, nil
}
