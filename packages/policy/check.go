package policy

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Checker keeps the first fault found in a document. Its methods take the RFC 6901
// pointer to the value that they check.
type Checker struct {
	doors Vocabularies
	// A door's key that is unknown or of the wrong form comes before any other fault,
	// since it may be the cause.
	form, err error
}

func validate(v interface{ check(c *Checker) }, doors Vocabularies) error {
	c := Checker{doors: doors}
	v.check(&c)
	return c.Err()
}

// Err returns the fault, as an [*Error], or nil.
func (c *Checker) Err() error { return cmp.Or(c.form, c.err) }

// malformed takes an error whose pointer starts at the value at.
func (c *Checker) malformed(at string, err error) {
	if e, ok := errors.AsType[*Error](err); ok {
		err = &Error{Pointer: at + e.Pointer, Reason: e.Reason}
	}
	c.form = cmp.Or(c.form, err)
}

// Require reports reason unless ok.
func (c *Checker) Require(ok bool, at, reason string) {
	if !ok && c.err == nil {
		c.err = &Error{Pointer: at, Reason: reason}
	}
}

// Add reports err unless it is nil.
func (c *Checker) Add(at string, err error) {
	if err != nil {
		c.Require(false, at, err.Error())
	}
}

// Index returns the pointer to an item of a list.
func Index(at string, i int) string { return at + "/" + strconv.Itoa(i) }

// Each checks every item of a list.
func Each[T any](c *Checker, at string, items []T, check func(T) error) {
	for i, item := range items {
		if err := check(item); err != nil {
			c.Add(Index(at, i), err)
		}
	}
}

// OneOf requires a value to be among the choices.
func OneOf[T ~string](c *Checker, at string, value T, choices ...T) {
	if slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	c.Require(false, at, strconv.Quote(Clip(string(value)))+" is not one of "+strings.Join(names, ", "))
}

func (c *Checker) head(pbp, level, want int) {
	c.Require(pbp == Version, "/pbp", "must be 1")
	c.Require(level == want, "/level", "must be "+strconv.Itoa(want))
}

// ID checks the key "id".
func (c *Checker) ID(id string) {
	n := utf8.RuneCountInString(id)
	c.Require(n >= 1 && n <= 200, "/id", "must be 1 to 200 characters")
	c.Require(!strings.ContainsRune(id, 0), "/id", "must not contain a NUL character")
}

// Name requires a short name without spaces.
func (c *Checker) Name(at, name string) {
	c.Require(IsName(name), at, `must be 1 to 64 letters, digits, ".", "-" or "_"`)
}

// Limit requires a cap, if there is one, not to be negative.
func (c *Checker) Limit(at string, n *int64) {
	c.Require(n == nil || *n >= 0, at, "must not be negative")
}

// Site checks an entry of a list of sites.
func (c *Checker) Site(text string) error {
	if check := c.doors.Definition(c.doors.SitesDoor()).CheckSite; check != nil {
		return check(text)
	} else if len(c.doors) > 0 {
		return errors.New("no door carries sites")
	}
	return nil
}

// IsName reports whether s has 1 to 64 letters, digits, ".", "-" or "_".
func IsName(s string) bool { return len(s) <= 64 && ConsistsOf(s, "._-") }

// ConsistsOf reports whether s is one or more ASCII letters, digits and extra characters.
func ConsistsOf(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !alphanumeric && !strings.ContainsRune(extra, r)
	})
}

// HasControl reports whether s has a control character.
func HasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }
