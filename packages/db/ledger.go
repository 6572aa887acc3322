package dbdoor

import (
	"fmt"
	"math/big"
	"strconv"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
)

// ledgerName is the table of counts, totals and used keys. It lies in the database
// itself, so that a charge commits with its change and every door sees it. Its
// name has the version of its format:
//
//	meter   what is counted, such as `total insert /refunds "amount" 86400`
//	slot    the Unix second at which a charge expires, "ever", or the hash of a key
//	amount  an exact number, as a whole one or a fraction
const ledgerName = "sharness_ledger_v1"

// slotsPerSpan bounds a meter's records. Charges within one slot of its span expire
// with the slot's end, which errs towards refusing.
const slotsPerSpan = 1024

// ledger returns the name of the table's ledger, which it makes if need be.
func (s *step) ledger() (string, error) {
	ref := s.table.Schema + Quote(ledgerName)
	if s.ledgers[ref] {
		return ref, nil
	}
	err := s.tx.Query(s.ctx, s.dialect.Exists, []Value{{Text, ref}}, func([]Value) error {
		s.ledgers[ref] = true
		return nil
	})
	if err == nil && !s.ledgers[ref] {
		err = s.query(s.begin("CREATE TABLE ", ref, " (meter TEXT NOT NULL, slot TEXT NOT NULL, amount TEXT NOT NULL, PRIMARY KEY (meter, slot))"), nil)
		s.ledgers[ref] = true
		if err != nil {
			err = fmt.Errorf("cannot make the ledger, %s: %w", ref, err)
		}
	}
	return ref, err
}

// charge enters a change in the ledger, or refuses it.
func (s *step) charge(count int64, stored []record) error {
	if count == 0 {
		return nil
	}
	if err := s.useKeys(stored); err != nil {
		return err
	}
	return s.spend(count, stored)
}

// spend raises the counts and totals. Rows that count the same thing share a meter,
// whatever their maximum, so a new maximum resets nothing.
func (s *step) spend(count int64, stored []record) error {
	levels := map[string]*big.Rat{}
	spend := func(l dbrules.TableLimit, meter, unit string, amount *big.Rat, most, seconds int64) (err error) {
		meter = fmt.Sprintf("%s %d", meter, seconds)
		if levels[meter] == nil {
			if levels[meter], err = s.raise(meter, amount, seconds); err != nil {
				return err
			}
		}
		if amount.Sign() == 0 || levels[meter].Cmp(big.NewRat(most, 1)) <= 0 {
			return nil
		} else if seconds == 0 {
			return deny(l, "this would pass the limit of %d %s", most, unit)
		}
		return deny(l, "this would pass the limit of %d %s in %d seconds", most, unit, seconds)
	}
	for _, l := range s.limits {
		if c := l.Count; c != nil {
			unit := "records"
			if s.chargeOnly || s.Op == dbrules.OpCreate {
				unit = "requests"
			}
			if err := spend(l, fmt.Sprintf("count %s %s", l.Row.Op, l.Row.Resource), unit, big.NewRat(count, 1), c.Max, c.Seconds); err != nil {
				return err
			}
		}
		if t := l.Total; t != nil && !s.chargeOnly {
			sum, err := total(l, stored)
			if err == nil {
				err = spend(l, fmt.Sprintf("total %s /%s %s", s.Op, s.Table, Quote(t.Field)), "of "+t.Field, sum, t.Max, t.Seconds)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func total(l dbrules.TableLimit, stored []record) (*big.Rat, error) {
	sum := new(big.Rat)
	for _, r := range stored {
		v, judged := r[l.Total.Field]
		switch n := v.Number(); {
		case !judged:
		case n == nil:
			return nil, deny(l, "%s must be a number", l.Total.Field)
		case n.Sign() < 0:
			return nil, deny(l, "%s is negative, which would lower the total", l.Total.Field)
		default:
			sum.Add(sum, n)
		}
	}
	return sum, nil
}

// raise adds an amount to a meter, and returns what the meter then stands at.
func (s *step) raise(meter string, amount *big.Rat, seconds int64) (*big.Rat, error) {
	ledger, err := s.ledger()
	if err != nil {
		return nil, err
	}
	slot := "ever"
	if seconds > 0 {
		var now int64
		err := s.query(s.begin("SELECT ", s.dialect.Now), func(values []Value) (err error) {
			now, err = strconv.ParseInt(values[0].Text, 10, 64)
			return err
		})
		if err != nil {
			return nil, err
		}
		width := max(seconds/slotsPerSpan, 1)
		slot = strconv.FormatInt((now/width+1)*width+seconds, 10)
		q := s.begin("DELETE FROM ", ledger)
		// The CASE keeps an engine from casting the slots of other meters.
		q.add(" WHERE meter = ", q.bind(Value{Text, meter}), " AND CAST(CASE WHEN meter = ", q.bind(Value{Text, meter}), " THEN slot END AS BIGINT) <= ", q.bind(integer(now)))
		if err := s.query(q, nil); err != nil {
			return nil, err
		}
	}
	level, inSlot := new(big.Rat).Set(amount), new(big.Rat).Set(amount)
	q := s.begin("SELECT slot, amount FROM ", ledger)
	err = s.query(q.add(" WHERE meter = ", q.bind(Value{Text, meter})), func(values []Value) error {
		n, ok := new(big.Rat).SetString(values[1].Text)
		if !ok {
			return fmt.Errorf("%s has an amount that is no number", ledger)
		}
		level.Add(level, n)
		if values[0].Text == slot {
			inSlot.Add(inSlot, n)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return level, s.query(s.entry(ledger, meter, slot, inSlot.RatString()).add(" DO UPDATE SET amount = excluded.amount"), nil)
}

// entry begins an entry's insert, up to what is to happen if its slot is taken.
func (s *step) entry(ledger, meter, slot, amount string) *statement {
	q := s.begin("INSERT INTO ", ledger, " (meter, slot, amount) VALUES (")
	return q.add(q.bind(Value{Text, meter}), ", ", q.bind(Value{Text, slot}), ", ", q.bind(Value{Text, amount}), ") ON CONFLICT (meter, slot)")
}
