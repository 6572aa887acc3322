package narrow

import (
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// llm keeps the upstreams that the layer has, and if it bounds the sites or the door, only the
// provider's tools that it lists. The door's other rows must all hold.
func (n *narrowing) llm(d *policy.Door, limit []policy.Row) bool {
	isUpstream := func(r policy.Row) bool {
		return r.Op == policy.Op(policy.Anthropic) || r.Op == policy.Op(policy.OpenAI)
	}
	key := func(r policy.Row) [3]string {
		return [3]string{string(r.Op), strings.TrimSuffix(r.Resource, "/"), whereOf(r).Secret}
	}
	allowed, more := map[[3]string]bool{}, []policy.Row{}
	waits := withOp(d.Rows, policy.OpWait)
	// An answer row opens the quarantine as it restricts it.
	quarantined, mayQuarantine := len(withOp(d.Rows, policy.OpAnswer)) > 0, !n.l.Whole || len(withOp(limit, policy.OpAnswer)) > 0
	var free []string
	for _, row := range limit {
		switch {
		case row.Op == policy.OpProviderTools:
			free = append(free, whereOf(row).Names...)
		case isUpstream(row):
			allowed[key(row)] = true
		case row.Op == policy.OpWait && slices.ContainsFunc(waits, func(r policy.Row) bool { return wait(r) <= wait(row) }):
		case !quarantined && (row.Op == policy.OpAnswer || row.Resource == policy.Quarantine && row.Op != policy.OpUse):
		case row.Op != policy.OpReply:
			more = append(more, row)
		}
	}
	d.Rows = slices.DeleteFunc(d.Rows, func(r policy.Row) bool {
		taken := isUpstream(r) && (n.l.Bound("llm") && !allowed[key(r)] || !n.mayUse(r)) || r.Op == policy.OpAnswer && !mayQuarantine
		if r.Op == policy.OpProviderTools && (n.l.Bound("net") || n.l.Bound("llm") || free != nil) {
			taken = slices.ContainsFunc(whereOf(r).Names, func(name string) bool { return !slices.Contains(free, name) })
		}
		if taken {
			n.take(d.Role(), r)
		}
		return taken
	})
	if d.Mode == policy.Live && !slices.ContainsFunc(d.Rows, isUpstream) && slices.ContainsFunc(doorIn(n.before.Doors, "llm").Rows, isUpstream) {
		return false
	}
	n.restrict(d, more)
	return true
}

func wait(r policy.Row) time.Duration {
	d, _ := time.ParseDuration(r.Resource) // the door refuses to start with a row that is no time
	return d
}
