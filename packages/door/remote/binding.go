// Package remote carries calls between machines, under identities that an outside
// issuer rotates.
//
// Such a certificate names neither a session nor a manifest. So each request says
// in its headers which role calls, under which manifest, and what that manifest
// pins of the door. A [Guard] refuses the request unless all of that is so, and a
// [Transport] takes no answer from a node that did not check. A [Gateway] stands in
// for a remote door, so that a session's processes never hold the outside key.
package remote

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	headerRole     = "Sharness-Role"
	headerManifest = "Sharness-Manifest"
	// headerChecked is on every answer that has passed a guard.
	headerChecked = "Sharness-Checked"

	// AlivePath answers 204 to any admitted identity, and leaves no audit line.
	AlivePath = "/v0/alive"
	// FacePath, followed by a face's name, turns a connection into one to that plain face.
	FacePath = "/v0/face/"

	// The rows of the refusals that this package makes.
	rowBinding  = "built-in: binding"
	rowEdge     = "built-in: edge"
	rowIdentity = "built-in: identity"
	rowLink     = "built-in: link"
)

// Binding is what both ends of a call must agree on. Its zero value, which is a
// compiler's, binds to nothing.
type Binding struct {
	manifest policy.Hash
	pins     []pin
}

type pin struct{ header, what, value string }

// Bind returns the binding of calls to d. It also covers each door that d reaches
// by the edges, since no caller can check those itself.
func Bind(manifest policy.Hash, d policy.Door, doors []policy.Door, edges []policy.Edge) (Binding, error) {
	rows, rowsErr := hashOf(d.Rows)
	far, ways := Beyond(d.Role(), doors, edges)
	var beyond []policy.Row
	for _, door := range far {
		its, err := hashOf(door.Rows)
		rowsErr = cmp.Or(rowsErr, err)
		for _, fact := range []string{door.SPIFFEID, string(door.Accepts), string(door.Emits), string(door.Mode), string(its)} {
			beyond = append(beyond, policy.Row{Subject: door.Role(), Resource: fact})
		}
	}
	for _, e := range ways {
		beyond = append(beyond, policy.Row{Subject: e.From, Op: policy.OpConnect, Resource: e.To})
	}
	reach, err := hashOf(beyond)
	return Binding{manifest, []pin{
		{"Sharness-Node", "name", d.Name},
		{"Sharness-Accepts", "accepts hash", string(d.Accepts)},
		{"Sharness-Emits", "emits hash", string(d.Emits)},
		{"Sharness-Mode", "mode", string(d.Mode)},
		{"Sharness-Rows", "rows", string(rows)},
		{"Sharness-Beyond", "doors behind it", string(reach)},
	}}, cmp.Or(rowsErr, err)
}

// Beyond returns the doors that a role reaches, directly or not, and the edges on the way.
func Beyond(role string, doors []policy.Door, edges []policy.Edge) (far []policy.Door, ways []policy.Edge) {
	reached := []string{role}
	for i := 0; i < len(reached); i++ {
		for _, e := range edges {
			if e.From != reached[i] {
				continue
			}
			ways = append(ways, e)
			if !slices.Contains(reached, e.To) {
				reached = append(reached, e.To)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(doors), func(d policy.Door) bool { return !slices.Contains(reached[1:], d.Role()) }), ways
}

// opReply is the one op whose rows are a sequence.
const opReply policy.Op = "reply"

// hashOf is the hash of an object whose keys are the rows' hashes, so their order
// does not count. Each value has a 0 for each time that the row is there or, since a
// twin's replies are a sequence, the reply's place in it.
func hashOf(rows []policy.Row) (policy.Hash, error) {
	places, replies := map[policy.Hash][]int{}, 0
	for _, row := range rows {
		text, err := json.Marshal(row)
		if err != nil {
			return "", err
		}
		hash, err := policy.HashJSON(text)
		if err != nil {
			return "", err
		}
		place := 0
		if row.Op == opReply {
			replies++
			place = replies
		}
		places[hash] = append(places[hash], place)
	}
	text, err := json.Marshal(places)
	if err != nil {
		return "", err
	}
	return policy.HashJSON(text)
}

func (b Binding) stamp(h http.Header, role string) {
	h.Set(headerRole, role)
	if b.manifest != "" {
		h.Set(headerManifest, string(b.manifest))
	}
	for _, p := range b.pins {
		h.Set(p.header, p.value)
	}
}
