// Package gitconfig reads and writes the syntax of git-config(1), so that git need not run.
// The Go libraries for it bring in encoding/gob, which every launch would pay for.
package gitconfig

import (
	"fmt"
	"strings"
)

// Setting is one line of a file.
type Setting struct {
	// Key is "section.name", in lower case.
	Key        string `json:"key"`
	Subsection string `json:"subsection,omitzero"`
	Value      string `json:"value"`
}

// Parse returns the settings in order. After a fault it returns those before it. A NUL,
// at which git would cut a name short, is a fault, and so is a subsection with no name.
func Parse(text string) (settings []Setting, err error) {
	err = scan(plain(text), func(s Setting, _, _ int) { settings = append(settings, s) })
	return settings, err
}

func plain(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// scan calls visit with each setting, and where its text starts and ends.
func scan(text string, visit func(s Setting, start, end int)) error {
	p := parser{rest: text}
	var section, subsection string
	for ok := true; ok; {
		p.skip(" \t\r\n")
		switch {
		case p.rest == "":
			return nil
		case p.take("#"), p.take(";"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case p.take("["):
			section, subsection, ok = p.header()
		default:
			start := len(text) - len(p.rest)
			s := Setting{Key: section + "." + p.word(""), Subsection: subsection, Value: "true"}
			p.skip(" \t")
			if p.take("=") {
				s.Value, ok = p.value()
			} else {
				ok = p.rest == "" || p.rest[0] == '\n'
			}
			if ok = ok && !strings.HasSuffix(s.Key, ".") && !strings.Contains(s.Subsection+s.Value, "\x00"); ok {
				visit(s, start, len(text)-len(p.rest))
			}
		}
	}
	return fmt.Errorf("line %d is not valid", 1+strings.Count(text[:len(text)-len(p.rest)], "\n"))
}

type parser struct{ rest string }

func (p *parser) skip(characters string) { p.rest = strings.TrimLeft(p.rest, characters) }

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() (c byte) {
	c, p.rest = p.rest[0], p.rest[1:]
	return c
}

func (p *parser) word(extra string) string {
	before := p.rest
	p.skip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-" + extra)
	return strings.ToLower(before[:len(before)-len(p.rest)])
}

// header reads `section]`, `section "subsection"]` or the older `section.subsection]`.
func (p *parser) header() (section, subsection string, ok bool) {
	section, subsection, divided := strings.Cut(p.word("."), ".")
	p.skip(" \t")
	if p.take(`"`) {
		var name []byte
		if divided {
			name = []byte(subsection + ".")
		}
		for !p.take(`"`) {
			p.take(`\`)
			if p.rest == "" || p.rest[0] == '\n' {
				return "", "", false
			}
			name = append(name, p.next())
		}
		subsection, divided = string(name), true
	}
	return section, subsection, section != "" && divided == (subsection != "") && p.take("]")
}

// value reads to the end of the line. White space at either end counts only in quotes.
func (p *parser) value() (string, bool) {
	var value []byte
	quoted, kept := false, 0
	for p.rest != "" && p.rest[0] != '\n' && (quoted || p.rest[0] != '#' && p.rest[0] != ';') {
		switch c := p.next(); {
		case c == '"':
			quoted = !quoted
		case c == '\\' && (p.rest == "" || p.take("\n")):
		case c == '\\':
			i := strings.IndexByte(`ntb"\`, p.next())
			if i < 0 {
				return "", false
			}
			value = append(value, "\n\t\b\"\\"[i])
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		default:
			value = append(value, c)
		}
		kept = len(value)
	}
	return string(value[:kept]), !quoted
}
