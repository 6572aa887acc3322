// Package scrub takes secrets out of what a server sends back. Each byte of one
// becomes "*", so lengths, offsets and any framing within stay valid.
package scrub

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// shortestCore keeps the Base64 of a very short secret from matching ordinary text.
const shortestCore = 6

// Set has the secrets that the door has sent. It is safe for concurrent use, and
// a secret that is added counts in replies that are under way.
type Set struct {
	mu sync.Mutex
	// forms has the spellings of each secret.
	forms map[string][][]byte
	parts []*Set
}

// Union returns a set that has whatever its parts have, now or later.
func Union(parts ...*Set) *Set { return &Set{parts: parts} }

func (s *Set) all() (forms [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, own := range s.forms {
		forms = append(forms, own...)
	}
	for _, part := range s.parts {
		forms = append(forms, part.all()...)
	}
	return forms
}

// Add learns a secret, and its spellings in a URL, in JSON and in Base64.
func (s *Set) Add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms[secret] != nil || secret == "" {
		return
	} else if s.forms == nil {
		s.forms = map[string][][]byte{}
	}
	for _, form := range policy.Distinct(spellings(secret)) {
		s.forms[secret] = append(s.forms[secret], []byte(form))
	}
}

func spellings(secret string) []string {
	forms := escaped(secret)
	// Inside longer Base64 a secret starts at one of three offsets. The characters
	// that depend on it alone are the same whatever surrounds it.
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			text := encoding.EncodeToString(append(make([]byte, offset), secret...))
			if first, end := (offset*8+5)/6, (offset+len(secret))*8/6; end-first >= shortestCore {
				forms = append(forms, escaped(text[first:end])...)
			}
		}
	}
	return forms
}

// escaped returns text as it is, and as the common libraries write it in a URL and in JSON.
func escaped(text string) []string {
	quoted, _ := json.Marshal(text) // any string encodes
	plain := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)
	query := url.QueryEscape(text)
	strict := strings.ReplaceAll(query, "+", "%20")
	return []string{
		text, query, url.PathEscape(text), strict, lowerEscapes(query),
		strings.ReplaceAll(strict, "%2F", "/"), // Python
		plain, string(quoted[1 : len(quoted)-1]),
		strings.ReplaceAll(plain, "/", `\/`), // PHP
		inUnicode(plain, "<>&='", `\u%04x`),  // Gson
		inUnicode(plain, "<>&+'`", `\u%04X`), // .NET
	}
}

func lowerEscapes(text string) string {
	pieces := strings.Split(text, "%")
	for i := 1; i < len(pieces); i++ {
		pieces[i] = strings.ToLower(pieces[i][:2]) + pieces[i][2:]
	}
	return strings.Join(pieces, "%")
}

func inUnicode(text, characters, format string) string {
	for _, c := range characters {
		text = strings.ReplaceAll(text, string(c), fmt.Sprintf(format, c))
	}
	return text
}

// Bytes overwrites every secret in text.
func (s *Set) Bytes(text []byte) {
	var found [][]byte // all are found first, since they may overlap
	for _, form := range s.all() {
		for rest := text; ; {
			at := bytes.Index(rest, form)
			if at < 0 {
				break
			}
			found, rest = append(found, rest[at:at+len(form)]), rest[at+1:]
		}
	}
	for _, match := range found {
		for i := range match {
			match[i] = '*'
		}
	}
}

// String returns text without secrets.
func (s *Set) String(text string) string {
	b := []byte(text)
	s.Bytes(b)
	return string(b)
}

// Header cleans the values, and drops a field whose name has a secret in any letter case.
func (s *Set) Header(h http.Header) {
	forms := s.all()
	for name, values := range h {
		lower := bytes.ToLower([]byte(name))
		if slices.ContainsFunc(forms, func(form []byte) bool { return len(form) <= len(lower) && bytes.Contains(lower, bytes.ToLower(form)) }) {
			delete(h, name)
		}
		for i, value := range values {
			values[i] = s.String(value)
		}
	}
}

// settle cleans a stream's next bytes, and returns how many of them may be sent.
// The rest could be the start of a secret. That shows, to one who chooses the bytes
// and watches them arrive, so only a site that has the secret may be cleaned this way.
func (s *Set) settle(text []byte) (safe int) {
	s.Bytes(text)
	safe = len(text)
	for _, form := range s.all() {
		for at := max(0, len(text)-len(form)+1); at < safe; at++ {
			if text[at] == form[0] && bytes.HasPrefix(form, text[at:]) {
				safe = at
			}
		}
	}
	return safe
}
