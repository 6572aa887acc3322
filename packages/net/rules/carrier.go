package netrules

import (
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// CheckLayer implements [narrow.Carrier].
func (Vocabulary) CheckLayer(rows []policy.Row) error {
	for _, row := range rows {
		_, asks := askRegion(row)
		if _, err := netsite.Of(row); err != nil && !asks && !netsite.IsSetting(row.Op) {
			return fmt.Errorf("has a row that is no site: %w", err)
		}
	}
	return nil
}

// HasSites implements [narrow.Carrier].
func (Vocabulary) HasSites(rows []policy.Row, subject string) bool {
	return slices.ContainsFunc(rows, func(r policy.Row) bool { return r.For() == subject && !netsite.IsSetting(r.Op) })
}

// Meet implements [narrow.Carrier].
func (Vocabulary) Meet(rows []policy.Row, subjects []string, site policy.Row) (parts []policy.Row) {
	r, ok := regionOf(site)
	if !ok {
		return nil
	}
	for _, grant := range sitesOf(rows, subjects...).grants.above(r) {
		if part, ok := r.meet(grant); ok {
			parts = append(parts, part.row())
		}
	}
	return parts
}
