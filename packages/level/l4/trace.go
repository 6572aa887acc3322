package l4

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Trace takes a pointer into what role compiles to, and returns a pointer to the
// words of role that caused that value.
func Trace(doors policy.Vocabularies, role *policy.Role, pointer string) string {
	if n, rest, ok := item(pointer, "/with"); ok {
		for i, f := range role.With {
			if f.Level == 4 { // these do not pass down
				n++
			} else if i == n {
				break
			}
		}
		return fmt.Sprintf("/with/%d%s", n, rest)
	}
	if at, ok := traceBlank(doors, role, pointer); ok {
		return at
	}
	if i := slices.IndexFunc(role.With, func(f policy.Fragment) bool { return f.Profile != nil }); i >= 0 {
		if _, rest, ok := item(pointer, "/layers"); ok {
			whole, _ := Gather(doors, role) // it has compiled
			return fmt.Sprintf("/with/%d/profile/subcommands/%s/layer%s", i, whole.Blanks.Subcommand, rest)
		}
		return fmt.Sprintf("/with/%d/profile/grants%s", i, pointer)
	}
	return "/profile"
}

// Shaped returns what the output and the sites of a document that
// compiles are granted, in the shape that its profile gives them.
func Shaped(doors policy.Vocabularies, role *policy.Role) (g policy.Grants) {
	p, err := ProfileOf(role)
	if whole, gatherErr := Gather(doors, role); err == nil && gatherErr == nil {
		grantOutput(&g.Files, p.Output, whole.Blanks.Output)
		grantSites(&g, p.Sites, whole.Blanks.Sites)
		output := &policy.Role{Blanks: policy.Blanks{ProfileOptions: policy.ProfileOptions{Output: whole.Blanks.Output}}}
		_ = fill(doors, &vocabulary.Filling{Role: output, Profile: p, Grants: &g}) // with all its blanks it compiles
	}
	return g
}

// traceBlank relies on a blank's items coming after the profile's own.
func traceBlank(doors policy.Vocabularies, role *policy.Role, pointer string) (string, bool) {
	p, err := ProfileOf(role)
	if err != nil {
		return "", false
	}
	own := networkOf(&p.Grants)
	for _, list := range []struct {
		at, blank string
		own       int
	}{{"/network/sites", "sites", len(own.Sites)}, {"/network/requests", "sites", len(own.Requests)}, {"/secrets", "secrets", len(p.Grants.Secrets)}} {
		n, _, ok := item(pointer, list.at)
		n -= list.own
		if !ok || n < 0 {
			continue
		}
		for at, b := range written(role) {
			items := map[string][]string{"sites": b.Sites, "secrets": b.Secrets}[list.blank]
			if n < len(items) {
				return fmt.Sprintf("%s/%s/%d", at, list.blank, n), true
			}
			n -= len(items)
		}
	}
	for _, key := range doors.Keys(policy.InBlanks, policy.InBudget) {
		for at, b := range written(role) {
			if pointer == "/"+key.Fills && b.Keys[key.Name] != nil {
				return at + "/" + key.Name, true
			}
		}
	}
	return "", false
}

// item splits a pointer that leads into a list.
func item(pointer, list string) (n int, rest string, ok bool) {
	rest, ok = strings.CutPrefix(pointer, list+"/")
	number, _, _ := strings.Cut(rest, "/")
	n, err := strconv.Atoi(number)
	return n, rest[len(number):], ok && err == nil
}
