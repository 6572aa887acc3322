package netrules

import (
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// narrowRoutes checks how the net door reaches its sites. Taking away a pin or a proxy
// would send the traffic somewhere else, so the layer refuses what it lacks.
func narrowRoutes(n *narrow.Narrowing, d *policy.Door, limit []policy.Row) {
	key := func(r policy.Row) string {
		r.Subject = ""
		return r.String()
	}
	keys := func(rows []policy.Row) map[string]bool {
		set := map[string]bool{}
		for _, row := range rows {
			set[key(row)] = true
		}
		return set
	}
	var hosts narrow.Tree[bool]
	for _, row := range d.Rows {
		r, ok := regionOf(row)
		if !ok {
			r, ok = askRegion(row)
		}
		if ok {
			r.Port = 0
			hosts.Add(r.hostKey(), true)
		}
	}
	// matters is false of the pin of a host that no row reaches.
	matters := func(r policy.Row) bool {
		return r.Op != netsite.OpResolve || hosts.Above(region{Site: netsite.Site{Host: strings.ToLower(r.Resource)}}.hostKey()) != nil
	}
	allowed, has := keys(limit), keys(d.Rows)
	for _, row := range d.Rows {
		switch {
		case !netsite.IsSetting(row.Op) || allowed[key(row)] && n.MayUse(row):
		case !n.MayUse(row):
			n.Refuse(d.Role(), row.String(), "it needs a secret that the layer lacks")
		case row.Op == netsite.OpRecord || row.Op == netsite.OpReplay:
			op := map[policy.Op]policy.Op{netsite.OpRecord: policy.OpWrite, netsite.OpReplay: policy.OpRead}[row.Op]
			if !n.AllowsPath(row.Resource, op) {
				n.Refuse(d.Role(), row.String(), "the file is outside what the layer may "+string(op))
			}
		case n.Layer.Bound(policy.NounRoutes) && matters(row):
			n.Refuse(d.Role(), row.String(), "the layer has other pins, or another proxy")
		}
	}
	if !n.Layer.Bound(policy.NounRoutes) || d.Mode == policy.Twin || hosts.Related(nil) == nil {
		return
	}
	for _, row := range policy.WithOp(limit, netsite.OpResolve, netsite.OpProxy) {
		if !has[key(row)] && matters(row) {
			n.Refuse(d.Role(), "a way out without "+key(row), "the policy must have it too")
		}
	}
}
