package llmrules

import (
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Narrow keeps the upstreams that the layer has, and if it bounds the sites or the door, only the
// provider's tools that it lists. The door's other rows must all hold.
func (Vocabulary) Narrow(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) bool {
	key := func(r policy.Row) [3]string {
		return [3]string{string(r.Op), strings.TrimSuffix(r.Resource, "/"), r.Conditions().Secret}
	}
	allowed, more := map[[3]string]bool{}, []policy.Row{}
	waits := policy.WithOp(d.Rows, OpWait)
	// An answer row opens the quarantine as it restricts it.
	quarantined, mayQuarantine := len(policy.WithOp(d.Rows, OpAnswer)) > 0, !n.Layer.Whole || len(policy.WithOp(limit, OpAnswer)) > 0
	var free []string
	for _, row := range limit {
		switch {
		case row.Op == OpProviderTools:
			free = append(free, row.Conditions().Names...)
		case IsUpstream(row):
			allowed[key(row)] = true
		case row.Op == OpWait && slices.ContainsFunc(waits, func(r policy.Row) bool { return wait(r) <= wait(row) }):
		case !quarantined && (row.Op == OpAnswer || row.Resource == Quarantine && row.Op != OpUse):
		case row.Op != OpReply:
			more = append(more, row)
		}
	}
	d.Rows = slices.DeleteFunc(d.Rows, func(r policy.Row) bool {
		taken := IsUpstream(r) && (n.Layer.Bound(Name) && !allowed[key(r)] || !n.MayUse(r)) || r.Op == OpAnswer && !mayQuarantine
		if r.Op == OpProviderTools && (n.BoundsSites() || n.Layer.Bound(Name) || free != nil) {
			taken = slices.ContainsFunc(r.Conditions().Names, func(name string) bool { return !slices.Contains(free, name) })
		}
		if taken {
			n.Take(d.Role(), r)
		}
		return taken
	})
	if d.Mode == policy.Live && !slices.ContainsFunc(d.Rows, IsUpstream) && slices.ContainsFunc(policy.DoorIn(n.Before.Doors, Name).Rows, IsUpstream) {
		return false
	}
	vocabulary.Restrict(n, d, more, vocabulary.Implies)
	return true
}

func wait(r policy.Row) time.Duration {
	d, _ := time.ParseDuration(r.Resource) // the door refuses to start with a row that is no time
	return d
}
