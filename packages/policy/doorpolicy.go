package policy

// DoorPolicy is the rows of one door, as `serve --policy` reads them and
// GET /v0/policy returns them.
type DoorPolicy struct {
	PBP   int    `json:"pbp"`
	ID    string `json:"id"`
	Layer string `json:"layer,omitzero"`
	Rows  []Row  `json:"rows"`
}

// ReadDoorPolicy reads a door's rows from a JSON or YAML file, and returns the
// hash of the file as written. Errors are of type [*Error].
func ReadDoorPolicy(path string, doors ...Vocabulary) (p DoorPolicy, _ Hash, _ error) {
	hash, err := readChecked(path, &p, doors)
	return p, hash, err
}

func (p *DoorPolicy) check(c *Checker) {
	c.Require(p.PBP == Version, "/pbp", "must be 1")
	c.id(p.ID)
	c.Require(p.Rows != nil, "/rows", "is required")
	c.rows("/rows", p.Rows)
}
