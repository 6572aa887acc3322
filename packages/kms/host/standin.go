package kmshost

import (
	"bytes"
	"crypto/rand"
	_ "embed"
	"strings"
)

// prefixes are those by which clients tell kinds of token apart. The first match counts.
//
//go:embed prefixes.txt
var prefixes string

// newStandIn returns a text for the app to hold in place of value: 36 letters and
// digits, 26 of them random. It takes nothing from value but a well-known prefix.
func newStandIn(value []byte) string {
	body := "SHarnessv1" + rand.Text()[:26]
	for prefix := range strings.FieldsSeq(prefixes) {
		if bytes.HasPrefix(value, []byte(prefix)) {
			return prefix + body
		}
	}
	return body
}
