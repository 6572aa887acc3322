package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Where is the closed language of conditions on a row. All that are set must hold.
type Where struct {
	// Never refuses every request that the row covers.
	Never bool `json:"never,omitzero"`
	// Within refuses every resource outside these subtrees.
	Within        []string `json:"within,omitzero"`
	AppendOnly    bool     `json:"append_only,omitzero"`
	MaxBytes      *int64   `json:"max_bytes,omitzero"`
	RefuseSecrets bool     `json:"refuse_secrets,omitzero"`
	Section       *Section `json:"section,omitzero"`
	// Schema is a JSON Schema that the content must fit.
	Schema jsontext.Value `json:"schema,omitzero"`
	Range  *Range         `json:"range,omitzero"`
	Count  *Count         `json:"count,omitzero"`
	Total  *Total         `json:"total,omitzero"`
	// After names a resource that must exist first.
	After string `json:"after,omitzero"`
	// Approval makes a request wait for the person, for ApprovalSeconds if that is set.
	Approval        bool  `json:"approval,omitzero"`
	ApprovalSeconds int64 `json:"approval_seconds,omitzero"`
	// Executable lets a request set a file's execute bit.
	Executable bool `json:"executable,omitzero"`
	// Methods are the only HTTP methods that a site's row allows.
	Methods []string `json:"methods,omitzero"`
	// Names are the only models, or tools, that a row allows.
	Names []string `json:"names,omitzero"`
	// Address is the IP address that a row pins its host to.
	Address string `json:"address,omitzero"`
	// Secret names a secret that the door may fetch. On a site's row the secret's
	// stand-in is swapped for its value, on that site alone.
	Secret string `json:"secret,omitzero"`
	// Columns are the only ones of a table that may be used, and Hide those that may not.
	Columns []string `json:"columns,omitzero"`
	Hide    []string `json:"hide,omitzero"`
	// Records is a filter that each record must pass.
	Records jsontext.Value `json:"records,omitzero"`
	// Once names the columns of a key that may be used once.
	Once []string `json:"once_per,omitzero"`
}

// Section is the only part of a text that may change: what lies between the
// lines Begin and End, or lines FirstLine to LastLine, counted from 1.
type Section struct {
	Begin     string `json:"begin,omitzero"`
	End       string `json:"end,omitzero"`
	FirstLine int64  `json:"first_line,omitzero"`
	LastLine  int64  `json:"last_line,omitzero"`
}

// Range bounds the number in a field of the content.
type Range struct {
	Field string `json:"field"`
	Min   *int64 `json:"min,omitzero"`
	Max   *int64 `json:"max,omitzero"`
}

// Count allows Max requests in any span of Seconds, or in the whole session.
type Count struct {
	Max     int64 `json:"max"`
	Seconds int64 `json:"seconds,omitzero"`
}

// Total allows the numbers in Field, or without one the bytes written, to add up
// to Max in any span of Seconds, or in the whole session.
type Total struct {
	Field   string `json:"field,omitzero"`
	Max     int64  `json:"max"`
	Seconds int64  `json:"seconds,omitzero"`
}

// Where checks conditions, if there are any.
func (c *Checker) Where(at string, w *Where) {
	if w == nil {
		return
	}
	for _, v := range c.doors {
		if check := v.Definition().CheckConditions; check != nil {
			check(c, at, w)
		}
	}
	Each(c, at+"/within", w.Within, CheckPath)
	Each(c, at+"/names", w.Names, CheckListedName)
	Each(c, at+"/methods", w.Methods, checkMethod)
	c.Require(w.Methods == nil || len(w.Methods) > 0, at+"/methods", "must name a method")
	c.Limit(at+"/max_bytes", w.MaxBytes)
	c.Limit(at+"/approval_seconds", &w.ApprovalSeconds)
	c.Require(w.Approval || w.ApprovalSeconds == 0, at+"/approval_seconds", `needs "approval": true`)
	c.Require(w.Schema == nil || w.Schema.Kind() == '{', at+"/schema", "must be a JSON Schema object")
	if w.After != "" {
		c.Add(at+"/after", CheckPath(w.After))
	}
	if w.Address != "" {
		c.Add(at+"/address", CheckAddress(w.Address))
	}
	if w.Secret != "" {
		c.Add(at+"/secret", CheckSecretName(w.Secret))
	}
	if s := w.Section; s != nil {
		markers := s.Begin != "" && s.End != "" && s.FirstLine == 0 && s.LastLine == 0
		lines := s.Begin == "" && s.End == "" && s.FirstLine >= 1 && s.LastLine >= s.FirstLine
		c.Require(markers || lines, at+"/section", "needs either begin and end, or first_line and last_line in order")
	}
	if r := w.Range; r != nil {
		c.Require(r.Field != "" && (r.Min != nil || r.Max != nil), at+"/range", "needs a field, and a min or a max")
		c.Require(r.Min == nil || r.Max == nil || *r.Min <= *r.Max, at+"/range", "has its min above its max")
	}
	if n := w.Count; n != nil {
		c.Require(n.Max >= 0 && n.Seconds >= 0, at+"/count", "must not be negative")
	}
	if n := w.Total; n != nil {
		c.Require(n.Max >= 0 && n.Seconds >= 0, at+"/total", "must not be negative")
	}
}

// Keys returns those that are set, as a document spells them.
func (w *Where) Keys() []string {
	if w == nil {
		return nil
	}
	return usedKeys(reflect.ValueOf(*w))
}

// Only refuses any condition that is not allowed. A door that checks its rows so
// cannot pass over a condition that is added to [Where] later.
func (w *Where) Only(allowed ...string) error {
	for _, key := range w.Keys() {
		if len(allowed) == 0 {
			return fmt.Errorf("%s has no meaning here: the row takes no condition", key)
		} else if !slices.Contains(allowed, key) {
			return fmt.Errorf("%s has no meaning here: the conditions are %s", key, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// SecondsPer returns the length of a period of a quota, or 0 for none.
func SecondsPer(period string) int64 {
	return map[string]int64{"second": 1, "minute": 60, "hour": 3600, "day": 86400}[period]
}

// Period checks the name of a period, if there is one.
func (c *Checker) Period(at, period string) {
	if period != "" {
		OneOf(c, at, period, "second", "minute", "hour", "day")
	}
}

// doorConditions refuses a condition that a door does not hold. A door starts at
// its first use, which would be too late to find that out.
func (c *Checker) doorConditions(at string, d *Door) {
	own := c.doors.Named(d.Vocabulary())
	for i, row := range d.Rows {
		at, keys := Index(at+"/rows", i)+"/where", row.Where.Keys()
		if keys == nil {
			continue
		}
		for _, v := range c.doors {
			if other := v.Definition(); other.Name != d.Vocabulary() && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(other.OwnConditions, key) }) {
				c.Require(false, at, "has a condition that only the "+other.Name+" door holds")
			}
		}
		if own != nil {
			c.Add(at, row.Where.Only(own.Conditions(row.Op)...))
		}
	}
}
