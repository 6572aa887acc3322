// Package sitetable decides which hosts, ports, protocols and addresses the net
// door's rows allow. It touches no network.
package sitetable

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Table is one role's rows. A lookup costs one map access per label of the name.
type Table struct {
	sites map[pattern][]rule
	// constraints are the rows that bind a secret or set a limit. They grant nothing.
	constraints map[pattern][]rule
	hosts       map[string]bool // every pattern's host, on any port
	pins        map[Host][]netip.Addr
	// asks are the rows that leave it to the person. Port 0 stands for every port.
	asks     map[pattern][]rule
	askHosts map[string]bool
}

type pattern struct {
	host string
	port uint16
}

type rule struct {
	site    netsite.Site
	methods []string // nil allows all
	reach   netclass.Class
	// row is the text of source, which every verdict quotes.
	row    string
	source policy.Row
	secret string
	limits *limit
}

// Tables holds each role's rows.
type Tables map[string]*Table

// For returns a role's table, which may be empty.
func (all Tables) For(role string) *Table { return cmp.Or(all[role], new(Table)) }

// Conditions lists those that a row with this op may have.
func Conditions(op policy.Op) []string {
	if !netsite.IsSetting(op) && op != netsite.OpAsk {
		return []string{"methods", "secret", "max_bytes", "count", "total"}
	}
	return map[policy.Op][]string{netsite.OpResolve: {"address"}, netsite.OpProxy: {"secret"}}[op]
}

// Compile refuses any row that the door cannot hold.
func Compile(rows []policy.Row) (Tables, error) {
	all := Tables{}
	for _, row := range rows {
		role := cmp.Or(row.Subject, policy.RoleApp)
		if all[role] == nil {
			all[role] = &Table{sites: map[pattern][]rule{}, constraints: map[pattern][]rule{}, hosts: map[string]bool{}, pins: map[Host][]netip.Addr{}}
		}
		add := all[role].addSite
		switch row.Op {
		case netsite.OpResolve:
			add = all[role].addPin
		case netsite.OpAsk:
			add = all[role].addAsk
		}
		if err := cmp.Or(row.Where.Only(Conditions(row.Op)...), add(row)); err != nil {
			return nil, fmt.Errorf("cannot hold the row %q: %w", row, err)
		}
	}
	return all, nil
}

func (t *Table) addSite(row policy.Row) error {
	name, source := row.String(), row
	if row.Op == policy.OpAny {
		row.Op = netsite.OpTCP
	}
	site, err := netsite.Of(row)
	if err != nil {
		return err
	}
	r, err := newRule(name, site, row.Where)
	if err != nil {
		return err
	}
	r.source = source
	if host, exact := ParseHost(site.Host); exact && host.IsName() && !host.IsLocalhost() {
		r.reach = netclass.Private
	} else if exact {
		r.reach = netclass.Local
	}
	at := pattern{site.Host, site.Port}
	if r.secret != "" || r.limits != nil {
		t.constraints[at] = append(t.constraints[at], r)
	}
	if r.secret == "" && !slices.ContainsFunc(t.sites[at], func(old rule) bool { return old.row == r.row }) {
		t.sites[at], t.hosts[site.Host] = append(t.sites[at], r), true
	}
	return nil
}

func newRule(name string, site netsite.Site, where *policy.Where) (r rule, err error) {
	w := *cmp.Or(where, new(policy.Where))
	r = rule{site: site, methods: w.Methods, reach: netclass.Public, row: name, secret: w.Secret}
	if r.limits, err = newLimit(name, w); err != nil {
		return r, err
	}
	switch {
	case site.Op == netsite.OpTCP && r.secret != "": // only an http row sends a secret in the clear
		r.site.Op = netsite.OpTLS
	case site.Op == netsite.OpTCP && (r.conditional() || r.limits != nil):
		return r, errors.New("a path or a condition needs the op tls or http")
	}
	return r, nil
}

func (t *Table) addPin(row policy.Row) error {
	host, ok := ParseHost(row.Resource)
	if !ok || !host.IsName() {
		return errors.New("a pin is for one host name, without a port")
	}
	if row.Where == nil {
		return errors.New("a pin needs an address")
	}
	addr, err := netip.ParseAddr(row.Where.Address)
	if err != nil || addr.Zone() != "" || netclass.Classify(addr) == netclass.Unusable {
		return errors.New("a pin needs the address of one host")
	}
	t.pins[host] = append(t.pins[host], addr.Unmap())
	return nil
}

// patterns yields what a row may say to cover h, most specific first.
func (h Host) patterns(yield func(string) bool) {
	if h.text == "" || !yield(h.text) {
		return
	}
	for rest, more := h.text, h.IsName(); more; {
		_, rest, more = strings.Cut(rest, ".")
		if more && !yield("*."+rest) {
			return
		}
	}
	yield("*")
}

// Names reports whether a row names exactly h, on any port.
func (t *Table) Names(h Host) bool { return t.hosts[h.text] }

// Covers reports whether a row covers h or asks about it, on any port.
func (t *Table) Covers(h Host) bool {
	for host := range h.patterns {
		if t.hosts[host] || t.askHosts[host] {
			return true
		}
	}
	return false
}

var loopback = [...]string{"localhost", "127.0.0.1", "::1"}

// Spellings returns the ways in which the rows write a loopback host on a port. Only those of the first count.
func (t *Table) Spellings(h Host, port uint16) (found []string) {
	if !h.IsLocalhost() {
		return nil
	}
	for _, text := range append([]string{h.text}, loopback[:]...) {
		if t.sites[pattern{text, port}] != nil && !slices.Contains(found, text) {
			found = append(found, text)
		}
	}
	return found
}

// Lookup returns what the rows grant on a host and port, which may be nothing.
func (t *Table) Lookup(h Host, port uint16) Grant {
	if spelled := t.Spellings(h, port); spelled != nil { // their spelling says what is dialled
		h, _ = ParseHost(spelled[0])
	}
	g := Grant{Host: h, Port: port, pins: t.pins[h]}
	for host := range h.patterns {
		g.rules = append(g.rules, t.sites[pattern{host, port}]...)
		g.constraints = append(g.constraints, t.constraints[pattern{host, port}]...)
	}
	for _, text := range loopback {
		if h.IsLocalhost() && text != h.text {
			g.constraints = append(g.constraints, t.constraints[pattern{text, port}]...)
		}
	}
	return g
}
