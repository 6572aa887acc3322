package l0

import (
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// deltaCounter counts a delta. Whether a resource is refused is only ever measured; the
// policy is read to tell whether one that works was asked for.
type deltaCounter struct {
	Delta
	host   launcher.Host
	chain  chain.Chain
	report *launcher.Report
	inside []outcome
}

func (d *deltaCounter) judge(t resource, outside, inside outcome) (Standing, string) {
	if inside != outside {
		d.Unasked, d.Refused = d.Unasked+1, d.Refused+1
		if inside.Error == "" {
			return Refused, errSandboxCopy.Error()
		}
		return Refused, inside.Error
	}
	asked, by := d.asked(t)
	if asked {
		return Asked, by
	}
	d.Unasked, d.Open = d.Unasked+1, d.Open+1
	return Open, by
}

// asked also returns what lets the resource through. Only in a sentence is the
// profile not the person's own choice.
func (d *deltaCounter) asked(t resource) (bool, string) {
	sentence := d.chain[0].Level() == 5
	switch name := string(t.Name); t.Op {
	case policy.OpRead, policy.OpWrite:
		row := answerFor(d.report.WhyPath(d.host, name), t.Op).Row
		if row == nil {
			return false, ""
		} else if row.Op == policy.OpHide || row.Op == policy.OpReadOnly || row.Op == policy.OpShield {
			return false, "in spite of " + row.String()
		}
		return !row.Builtin || !sentence, row.String() + ", from " + row.From
	case policy.OpSocket:
		for _, row := range d.chain.Rows() {
			if row.Op != policy.OpSocket || row.Door != "" || row.Subject != "" {
				continue
			}
			if p, _ := d.host.Paths.Resolve(row.Resource); policy.Within(name, p.Real) { // where it is, or would be
				return !row.Builtin || !sentence, row.String() + ", from " + row.From
			}
		}
		return false, "its name can be seen; probe does not connect to it"
	case opVariable:
		own := appOf(d.chain).Env
		if sentence {
			own = nil
			for _, fragment := range chain.Body[*policy.Intent](d.chain).With {
				own = append(own, fragment.Env...)
			}
		}
		if policy.Listed(own, name) {
			return true, ""
		}
		return false, "the profile or the agent's preset passes it on"
	}
	return false, ""
}
