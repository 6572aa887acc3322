package policy

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// checker keeps the first fault found in a document.
type checker struct{ err error }

func validate(v interface{ check(c *checker) }) error {
	var c checker
	v.check(&c)
	return c.err
}

func (c *checker) require(ok bool, at, reason string) {
	if !ok && c.err == nil {
		c.err = &Error{Pointer: at, Reason: reason}
	}
}

func (c *checker) add(at string, err error) {
	if err != nil {
		c.require(false, at, err.Error())
	}
}

func index(at string, i int) string { return at + "/" + strconv.Itoa(i) }

// each checks every item of a list.
func each[T any](c *checker, at string, items []T, check func(T) error) {
	for i, item := range items {
		if err := check(item); err != nil {
			c.add(index(at, i), err)
		}
	}
}

func oneOf[T ~string](c *checker, at string, value T, choices ...T) {
	if slices.Contains(choices, value) {
		return
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	c.require(false, at, strconv.Quote(clip(string(value)))+" is not one of "+strings.Join(names, ", "))
}

func (c *checker) head(pbp, level, want int) {
	c.require(pbp == Version, "/pbp", "must be 1")
	c.require(level == want, "/level", "must be "+strconv.Itoa(want))
}

func (c *checker) id(id string) {
	n := utf8.RuneCountInString(id)
	c.require(n >= 1 && n <= 200, "/id", "must be 1 to 200 characters")
	c.require(!strings.ContainsRune(id, 0), "/id", "must not contain a NUL character")
}

func (c *checker) name(at, name string) {
	c.require(isName(name), at, `must be 1 to 64 letters, digits, ".", "-" or "_"`)
}

func (c *checker) limit(at string, n *int64) {
	c.require(n == nil || *n >= 0, at, "must not be negative")
}

func isName(s string) bool { return len(s) <= 64 && consistsOf(s, "._-") }

// consistsOf reports whether s is one or more ASCII letters, digits and extra characters.
func consistsOf(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !alphanumeric && !strings.ContainsRune(extra, r)
	})
}

func hasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }
