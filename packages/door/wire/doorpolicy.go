package wire

import "github.com/sharness-ai/sharness-go/packages/policy"

// DoorPolicy is the rows of one door, as `serve --policy` reads them and
// GET /v0/policy returns them.
type DoorPolicy struct {
	PBP   int          `json:"pbp"`
	ID    string       `json:"id"`
	Layer string       `json:"layer,omitzero"`
	Rows  []policy.Row `json:"rows"`
}

// ReadDoorPolicy reads a door's rows from a JSON or YAML file, and returns the
// hash of the file as written. Errors are of type [*policy.Error].
func ReadDoorPolicy(path string) (p DoorPolicy, _ policy.Hash, _ error) {
	hash, err := policy.ReadChecked(path, &p, nil)
	return p, hash, err
}

// Check implements [policy.Checked].
func (p *DoorPolicy) Check(c *policy.Checker) {
	c.Require(p.PBP == policy.Version, "/pbp", "must be 1")
	c.ID(p.ID)
	c.Require(p.Rows != nil, "/rows", "is required")
	c.Rows("/rows", p.Rows)
}
