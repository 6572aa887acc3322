package dbdoor

import (
	"slices"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
)

func rationed(l dbrules.TableLimit) bool { return l.Count != nil || l.Approval }

// readLimits returns the rows' counts and approvals on reading the step's table.
func (s *step) readLimits() []dbrules.TableLimit {
	reading, _ := dbrules.TableLimits(s.rows, s.Table, dbrules.OpSelect)
	return slices.DeleteFunc(reading, func(l dbrules.TableLimit) bool { return !rationed(l) })
}

// splitReadCharges returns a charge-only step for each step that reads counted records, by
// selecting or by a filter. These commit first, in a transaction of their own: a refusal also
// reveals something of the records, and its rollback would otherwise undo the charge.
func splitReadCharges(steps []step) (charges []step) {
	for i, s := range steps {
		if s.Op != dbrules.OpSelect && s.Where == nil || len(s.readLimits()) == 0 {
			continue
		}
		charge := s
		charge.chargeOnly, charge.limits = true, slices.Concat(withoutCounts(s.limits), s.readLimits())
		charges = append(charges, charge)
		if s.Op == dbrules.OpSelect {
			steps[i].limits = withoutCounts(s.limits)
		}
	}
	return charges
}

func withoutCounts(limits []dbrules.TableLimit) []dbrules.TableLimit {
	limits = slices.Clone(limits)
	for i := range limits {
		limits[i].Count, limits[i].Approval = nil, false
	}
	return limits
}

// chargeRead counts a request that is well formed as one select. It reads no record.
func (s *step) chargeRead() (err error) {
	if s.Op == dbrules.OpSelect {
		_, _, err = s.selection()
	} else {
		err = s.where(s.begin())
	}
	if err != nil {
		return err
	}
	return s.spend(1, nil)
}
