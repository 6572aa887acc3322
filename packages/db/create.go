package dbdoor

import (
	"net/http"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// definition is a column of a new table.
type definition struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"type"`
	Key      bool   `json:"key,omitzero"`
	Required bool   `json:"required,omitzero"`
	Unique   bool   `json:"unique,omitzero"`
}

// isPlain reports whether a new name is one that every engine keeps as it is.
func isPlain(name string) bool {
	return name != "" && len(name) <= 63 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

func (s *step) create() error {
	names, err := s.tx.Tables(s.ctx)
	switch {
	case err != nil:
		return err
	case !isPlain(s.Table):
		return badRequest(`a new table's name is 1 to 63 small letters, digits or "_"`)
	case slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, s.Table) }):
		return wire.Verdict{Allowed: true, Status: http.StatusConflict, Reason: "there is a table " + s.Table + " already"}
	}
	key := slices.DeleteFunc(slices.Clone(s.Define), func(d definition) bool { return !d.Key })
	var parts, keyNames []string
	for i, d := range s.Define {
		if !isPlain(d.Name) || slices.ContainsFunc(s.Define[:i], func(other definition) bool { return other.Name == d.Name }) {
			return badRequest(`column %d needs a name of its own, of 1 to 63 small letters, digits or "_"`, i+1)
		}
		part := s.dialect.Types[d.Kind]
		if d.Key && len(key) == 1 && d.Kind == Integer {
			part = s.dialect.Serial
		}
		if d.Required || d.Key {
			part += " NOT NULL"
		}
		if d.Unique {
			part += " UNIQUE"
		}
		parts = append(parts, Quote(d.Name)+" "+part)
		if d.Key {
			keyNames = append(keyNames, Quote(d.Name))
		}
	}
	if keyNames != nil {
		parts = append(parts, "PRIMARY KEY ("+strings.Join(keyNames, ", ")+")")
	}
	if err := s.query(s.begin("CREATE TABLE ", Quote(s.Table), " (", strings.Join(parts, ", "), ")"), nil); err != nil {
		return err
	} else if err := s.findTable(); err != nil {
		return err
	}
	return s.charge(1, nil)
}
