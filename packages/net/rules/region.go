package netrules

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// region is the connections and requests that a net door's row is about.
type region struct {
	netsite.Site
	subject string
	// where has the row's methods, and its constraints: a secret, sizes and counts.
	where policy.Where
}

func regionOf(row policy.Row) (region, bool) {
	site, err := netsite.Of(row)
	return region{site, row.Subject, row.Conditions()}, err == nil
}

func (r region) row() policy.Row {
	row := r.Row()
	row.Subject = r.subject
	return row.With(r.where)
}

func (r region) limited() bool {
	return r.where.MaxBytes != nil || r.where.Count != nil || r.where.Total != nil
}

// bare returns the region without its constraints.
func (r region) bare() region {
	r.where = policy.Where{Methods: r.where.Methods}
	return r
}

func (r region) wildcard() bool { return strings.HasPrefix(r.Host, "*") }

// hostKey is such that a host's key starts with that of every pattern that covers it.
func (r region) hostKey() []string {
	port := strconv.Itoa(int(r.Port))
	addr, err := netip.ParseAddr(r.Host)
	switch {
	case r.Host == "localhost", r.Host == "127.0.0.1", r.Host == "::1": // one host, to the door
		return []string{"local", port, "localhost"}
	case strings.HasSuffix(r.Host, ".localhost"), err == nil && netclass.Classify(addr) != netclass.Public:
		return []string{"local", port, r.Host}
	case err == nil:
		return []string{port, "/" + r.Host}
	}
	labels := strings.Split(r.Host, ".")
	slices.Reverse(labels)
	if last := len(labels) - 1; r.wildcard() {
		labels = labels[:last]
	} else {
		labels[last] = "/" + labels[last] // "*.a.test" does not cover "a.test"
	}
	return append([]string{port}, labels...)
}

func (r region) pathKey() (key []string) {
	for _, segment := range strings.Split(r.Path, "/")[1:] {
		decoded, _ := url.PathUnescape(segment) // parsing the site has checked it
		if segment == "*" {
			decoded = narrow.AnyWord
		}
		key = append(key, decoded)
	}
	return key
}

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}

// meet returns what lies in both regions, with r's subject and constraints.
func (r region) meet(other region) (region, bool) {
	if a, b := r.hostKey(), other.hostKey(); !hasPrefix(a, b) {
		r.Host = other.Host
		if !hasPrefix(b, a) {
			return r, false
		}
	}
	if r.Op == netsite.OpTCP {
		r.Op = other.Op
	} else if other.Op != netsite.OpTCP && other.Op != r.Op {
		return r, false
	}
	if methods := other.where.Methods; r.where.Methods == nil {
		r.where.Methods = methods
	} else if methods != nil {
		r.where.Methods = slices.DeleteFunc(slices.Clone(r.where.Methods), func(m string) bool { return !slices.Contains(methods, m) })
	}
	path, ok := meetPaths(r.Path, other.Path)
	r.Path = path
	return r, ok && (r.where.Methods == nil || len(r.where.Methods) > 0)
}

func meetPaths(a, b string) (string, bool) {
	segments, others := strings.Split(a, "/"), strings.Split(b, "/")
	for i, other := range others {
		switch {
		case i >= len(segments):
			segments = append(segments, other)
		case i == 0, segments[i] == other:
		case segments[i] == "*" && (netsite.Site{Path: "/*"}).CoversPath("/"+other):
			segments[i] = other
		case segments[i] == "*", !(netsite.Site{Path: "/" + other}).CoversPath("/" + segments[i]):
			return "", false
		}
	}
	return strings.Join(segments, "/"), true
}

// within reports whether other covers all of r.
func (r region) within(other region) bool {
	both, ok := r.meet(other)
	return ok && both.Site == r.Site && slices.Equal(both.where.Methods, r.where.Methods)
}

// regions finds regions by host and then by path.
type regions struct {
	hosts narrow.Tree[*narrow.Tree[region]]
}

func (all *regions) add(r region) {
	paths := all.hosts.First(r.hostKey(), new(narrow.Tree[region]))
	paths.Add(r.pathKey(), r)
}

// above returns the regions that may cover r.
func (all *regions) above(r region) (found []region) {
	for _, paths := range all.hosts.Above(r.hostKey()) {
		found = append(found, paths.Above(r.pathKey())...)
	}
	return found
}

// covers reports whether one region covers r or, for a list of methods, one covers each.
func (all *regions) covers(r region) bool {
	above := all.above(r)
	if r.where.Methods == nil {
		return slices.ContainsFunc(above, r.within)
	}
	return !slices.ContainsFunc(r.where.Methods, func(method string) bool {
		one := r
		one.where.Methods = []string{method}
		return !slices.ContainsFunc(above, one.within)
	})
}

// touching returns the regions that may have something in common with r.
func (all *regions) touching(r region) (found []region) {
	for _, paths := range all.hosts.Related(r.hostKey()) {
		found = append(found, paths.Related(r.pathKey())...)
	}
	return found
}

// outermost drops each region that another covers.
func outermost(list []region) []region {
	list = policy.DistinctBy(list, func(r region) string { return r.row().String() })
	var all regions
	for _, r := range list {
		all.add(r)
	}
	return slices.DeleteFunc(list, func(r region) bool {
		return slices.ContainsFunc(all.above(r), func(other region) bool { return r.within(other) && !other.within(r) })
	})
}
