package narrow

import (
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// remotes undoes what the layer did to doors on other machines, whose rows and
// edges no launch can change. If any of it made a difference, that is refused.
func (n *Narrowing) remotes() {
	for i := range n.Manifest.Doors {
		d := &n.Manifest.Doors[i]
		if !d.IsRemote() {
			continue
		}
		role, before := d.Role(), policy.DoorIn(n.Before.Doors, d.Vocabulary())
		const why = "a layer cannot rewrite a door on another machine; serve it with that change, and write the same in the policy"
		n.took = slices.DeleteFunc(n.took, func(t policy.Taken) bool {
			if t.Of == role {
				t.Note = fmt.Sprintf("at %s, %s", d.URL, why)
				n.refused = append(n.refused, t)
			}
			return t.Of == role
		})
		d.Rows = before.Rows
		for _, e := range n.Before.Edges {
			if e.From == role && !n.HasRole(e.To) {
				n.Refuse(role, "the edge from "+role+" to "+e.To, why)
			}
		}
	}
}
