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
func ReadDoorPolicy(path string) (DoorPolicy, Hash, error) {
	var p DoorPolicy
	data, err := readLimited(path, MaxBytes)
	if err != nil {
		return p, "", err
	}
	if len(data) > MaxBytes {
		return p, "", source{file: path}.locate(errTooLarge())
	}
	s, err := newSource(path, data)
	if err != nil {
		return p, "", err
	}
	hash, err := HashJSON(s.text)
	if err == nil {
		err = decode(s.text, &p)
	}
	if err == nil {
		err = validate(&p)
	}
	return p, hash, s.locate(err)
}

func (p *DoorPolicy) check(c *checker) {
	c.require(p.PBP == Version, "/pbp", "must be 1")
	c.id(p.ID)
	c.require(p.Rows != nil, "/rows", "is required")
	c.rows("/rows", p.Rows)
}
