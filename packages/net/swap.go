package netdoor

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/net/internal/scrub"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

// credentialWords mark the name of a header that authenticates. Servers keep or
// publish many of the others, such as User-Agent.
var credentialWords = []string{"auth", "key", "token", "secret", "pass", "credential", "cookie", "api"}

// swap puts in each secret that is bound to the site in place of its stand-in. It
// asks the kms once for each secret of a request, so that counts and expiry hold.
func (g *gate) swap(r *http.Request, grant sitetable.Grant, readings []sitetable.Request) error {
	if g.simulator != nil {
		return nil
	}
	for _, name := range grant.Secrets(readings[0]) {
		strays := func(q sitetable.Request) bool { return !slices.Contains(grant.Secrets(q), name) }
		places := placesOf(r.Header, g.standIns[name])
		if places == nil || slices.ContainsFunc(readings, strays) {
			continue
		}
		if g.secret == nil {
			return fmt.Errorf("the door has no kms to ask for %s", name)
		}
		value, err := g.secret(r.Context(), name)
		if err != nil {
			return fmt.Errorf("the kms did not give %s: %w", name, err)
		}
		if bytes.ContainsFunc(value, func(c rune) bool { return c < ' ' || c == 0x7f }) {
			return errors.New(name + " has a control character, which no header can carry")
		}
		g.sent[name].Add(string(value))
		for _, put := range places {
			put(string(value))
		}
		clear(value)
	}
	return nil
}

// sentSecrets returns what a site has been sent in place of stand-ins, or nil if no secret is bound to it.
func (g *gate) sentSecrets(grant sitetable.Grant) *scrub.Set {
	var sets []*scrub.Set
	for _, name := range grant.Bound() {
		if set := g.sent[name]; set != nil {
			sets = append(sets, set)
		}
	}
	if sets == nil {
		return nil
	}
	return scrub.Union(sets...)
}

// placesOf returns a function for each header value that holds a stand-in, which replaces it there.
func placesOf(h http.Header, standIn string) (places []func(secret string)) {
	for name, values := range h {
		name = strings.ToLower(name)
		if standIn == "" || !slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(name, word) }) {
			continue
		}
		for i, value := range values {
			scheme, encoded, _ := strings.Cut(value, " ")
			pair, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
			switch {
			case strings.Contains(value, standIn):
				places = append(places, func(secret string) { values[i] = strings.ReplaceAll(value, standIn, secret) })
			case strings.EqualFold(scheme, "Basic") && err == nil && bytes.Contains(pair, []byte(standIn)):
				places = append(places, func(secret string) {
					values[i] = scheme + " " + base64.StdEncoding.EncodeToString([]byte(strings.ReplaceAll(string(pair), standIn, secret)))
				})
			}
		}
	}
	return places
}
