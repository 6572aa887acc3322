package l3

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// conditioned is a row of network.requests that lists methods, and where it was written.
type conditioned struct {
	row policy.Row
	at  string
}

func (n *network) addRequests(stock policy.Stock, at string, requests []policy.Requests) error {
	for i, r := range requests {
		at := at + "/requests/" + strconv.Itoa(i)
		before := len(n.sites.rows)
		if err := n.sites.add(stock, r.Site, r); err != nil {
			return policy.Errorf(at+"/site", "%v", err)
		}
		for _, row := range n.sites.rows[before:] {
			if site, _ := row.Site(); site.Op == policy.OpTCP {
				return policy.Errorf(at+"/site", "%s may carry any protocol; write it with https:// or http://", site)
			} else if r.Methods != nil {
				n.requests = append(n.requests, conditioned{row, at})
			}
		}
	}
	return nil
}

// checkMethods refuses a list of methods that would hold nothing. Rows add up,
// so a wider row without such a list allows every method.
func (n *network) checkMethods() error {
	listsMethods := func(r policy.Row) bool { return r.Where != nil && r.Where.Methods != nil }
	for _, narrow := range n.requests {
		site, _ := narrow.row.Site() // it was made from one
		i := slices.IndexFunc(n.sites.rows, func(r policy.Row) bool {
			wide, err := r.Site()
			return err == nil && !listsMethods(r) && (r.Where == nil || r.Where.Secret == "") && covers(wide, site)
		})
		if i >= 0 {
			return policy.Errorf(narrow.at+"/methods", "would hold nothing, because the row %q allows every method there", n.sites.rows[i])
		}
	}
	return nil
}

func covers(wide, narrow policy.Site) bool {
	suffix, wildcard := strings.CutPrefix(wide.Host, "*")
	return (wide.Host == narrow.Host || wildcard && strings.HasSuffix(narrow.Host, suffix) && narrow.Host != "localhost") &&
		wide.Port == narrow.Port && (wide.Op == narrow.Op || wide.Op == policy.OpTCP) && wide.CoversPath(narrow.Path)
}
