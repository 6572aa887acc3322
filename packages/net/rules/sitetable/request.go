package sitetable

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Request is what rows can ask of an HTTP request's head.
type Request struct {
	Method string
	// Path is as it was sent, without the query.
	Path string
}

func (r rule) speaks(op policy.Op) bool { return r.site.Op == op || r.site.Op == netsite.OpTCP }

func (r rule) covers(q Request) bool {
	return r.site.CoversPath(q.Path) && (r.methods == nil || slices.Contains(r.methods, q.Method))
}

func (r rule) conditional() bool { return r.site.Path != "" || r.methods != nil }

// Inspected reports whether a row needs the door to read each request.
func (g Grant) Inspected() bool {
	return len(g.constraints) > 0 || slices.ContainsFunc(g.rules, rule.conditional)
}

// Limited reports whether a size or a count bears on the site. No tunnel could hold those.
func (g Grant) Limited() bool {
	return slices.ContainsFunc(g.constraints, func(r rule) bool { return r.limits != nil })
}

// Bound names the secrets that are bound to any part of the site.
func (g Grant) Bound() (names []string) {
	for _, r := range g.constraints {
		if r.secret != "" && !slices.Contains(names, r.secret) {
			names = append(names, r.secret)
		}
	}
	return names
}

// PathRow names a row of the site that has a path, if there is one.
func (g Grant) PathRow() string {
	for _, r := range slices.Concat(g.rules, g.constraints) {
		if r.site.Path != "" {
			return r.row
		}
	}
	return ""
}

// Under keeps the rows that cover a path, whatever their methods.
func (g Grant) Under(path string) Grant {
	return g.keep(func(r rule) bool { return r.site.CoversPath(path) })
}

// OnlyDownloads reports whether the rows are such as a registry's group gives.
func (g Grant) OnlyDownloads() bool {
	return !slices.ContainsFunc(g.rules, func(r rule) bool { return r.site.Path != "" || !slices.Equal(r.methods, netsite.DownloadMethods()) })
}

// For keeps the rows that allow a request.
func (g Grant) For(q Request) Grant { return g.keep(func(r rule) bool { return r.covers(q) }) }

// Reach is the innermost class of address that the rows left can reach.
func (g Grant) Reach() (reach netclass.Class) {
	for _, r := range g.rules {
		reach = max(reach, r.reach)
	}
	return reach
}

// Pinned reports whether the policy gives the name's addresses.
func (g Grant) Pinned() bool { return g.pins != nil }

// Secrets names those that a request may carry.
func (g Grant) Secrets(q Request) (names []string) {
	for _, r := range g.constraints {
		if r.secret != "" && r.covers(q) && !slices.Contains(names, r.secret) {
			names = append(names, r.secret)
		}
	}
	return names
}

// Limits returns those of every row that covers one of a request's readings.
// They all hold.
func (g Grant) Limits(readings []Request) (all Limits) {
	for _, r := range g.constraints {
		if r.limits != nil && slices.ContainsFunc(readings, r.covers) {
			all = append(all, r.limits)
		}
	}
	return all
}

// PathHint returns the flag that grants a path, if it can be written as one.
func (g Grant) PathHint(op policy.Op, path string) string {
	site := netsite.Site{Host: g.Host.text, Port: g.Port, Op: op, Path: strings.TrimSuffix(path, "/")}
	if parsed, err := netsite.Parse(site.String()); err != nil || parsed != site || strings.ContainsAny(path, "*,") {
		return ""
	}
	return "--sites " + site.String()
}
