package netrules

import (
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// conditioned is a row of network.requests that lists methods, and where it was written.
type conditioned struct {
	row policy.Row
	at  string
}

func (c *compiler) addRequests(at string, requests []policy.Requests) error {
	for i, r := range requests {
		at := at + "/requests/" + strconv.Itoa(i)
		before := len(c.sites.rows)
		if err := c.sites.add(c.Release, r.Site, r); err != nil {
			return policy.Errorf(at+"/site", "%v", err)
		}
		for _, row := range c.sites.rows[before:] {
			if site, _ := netsite.Of(row); site.Op == netsite.OpTCP {
				return policy.Errorf(at+"/site", "%s may carry any protocol; write it with https:// or http://", site)
			} else if r.Methods != nil {
				c.requests = append(c.requests, conditioned{row, at})
			}
		}
	}
	return nil
}

// checkMethods refuses a list of methods that would hold nothing. Rows add up,
// so a wider row without such a list allows every method.
func (c *compiler) checkMethods() error {
	listsMethods := func(r policy.Row) bool { return r.Where != nil && r.Where.Methods != nil }
	for _, listed := range c.requests {
		site, _ := netsite.Of(listed.row) // it was made from one
		i := slices.IndexFunc(c.sites.rows, func(r policy.Row) bool {
			wide, err := netsite.Of(r)
			return err == nil && !listsMethods(r) && (r.Where == nil || r.Where.Secret == "") && wide.Covers(site)
		})
		if i >= 0 {
			return policy.Errorf(listed.at+"/methods", "would hold nothing, because the row %q allows every method there", c.sites.rows[i])
		}
	}
	return nil
}
