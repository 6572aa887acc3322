package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// layerLines says which compilers were asked and what each layer did, naming at
// most that many of its changes. The lines are not yet safe for a terminal.
func layerLines(c chain.Chain, most int) (lines []string) {
	m := chain.Body[*policy.Manifest](c)
	if m == nil {
		return nil
	}
	for _, pin := range m.Compilers {
		lines = append(lines, fmt.Sprintf("level %d was compiled by %s", pin.Level, pin.URL))
	}
	for _, l := range m.Layers {
		var changes []string
		for _, t := range slices.SortedStableFunc(slices.Values(l.Took), byInterest) {
			changes = append(changes, t.String())
		}
		if changes == nil {
			changes = []string{"took nothing away"}
		}
		lines = append(lines, "layer "+l.Name+" "+policy.List(policy.Distinct(changes), most)) // the app and its commands often lose the same
		for _, vocabulary := range chain.Idle(c.Doors(), m, &l) {
			lines = append(lines, "layer "+l.Name+" has rows for the "+vocabulary+" door, which hold nothing: the policy has no such door")
		}
	}
	return lines
}

// byInterest puts last what a profile has many of, so that a short list shows the rest.
func byInterest(a, b policy.Taken) int {
	routine := func(t policy.Taken) int {
		return slices.IndexFunc([]string{"read ", "env "}, func(prefix string) bool { return strings.HasPrefix(t.Row, prefix) })
	}
	return routine(a) - routine(b)
}

// layerRefusals reports the refused sites that a layer forbids, since no flag
// would allow those, and returns the other refusals.
func layerRefusals(w io.Writer, c chain.Chain, refused []audit.Entry) []audit.Entry {
	told := 0
	return slices.DeleteFunc(slices.Clone(refused), func(e audit.Entry) bool {
		text, isSite := strings.CutPrefix(e.Hint, "--sites ")
		site, err := netsite.Parse(text)
		if !isSite || err != nil {
			return false
		}
		row := site.Row()
		if strings.Contains(e.Reason, "only downloads") { // a layer may allow the site, and no more than that
			row.Where = &policy.Where{Methods: []string{"PUT"}}
		}
		names := c.Forbidders(row, nil)
		if names != nil && told < mostListed {
			say.Line(w, "refused %s; the layer %s does not allow it", refusedThing(c, e), policy.List(names, mostListed))
			told++
		}
		return names != nil
	})
}

// blameLayers takes back the advice to add a row that a layer would take away.
func (r whyReport) blameLayers(c chain.Chain, typed string, real narrow.Real) {
	for i, a := range r.Answers {
		row := policy.Row{Resource: r.Subject, Op: a.Op}
		if site, err := netsite.Parse(r.Subject); err == nil {
			row = site.Row()
		}
		names, ofDoor := doorForbidders(c, typed)
		if !ofDoor {
			names = c.Forbidders(row, real)
		}
		if names != nil && !a.Allowed {
			r.Answers[i].Change = "the layer " + policy.List(names, mostListed) + " must allow it"
		}
	}
}

// doorForbidders names the layers whose rows refuse a subject that is neither a path nor a site.
func doorForbidders(c chain.Chain, subject string) (names []string, ofDoor bool) {
	m := chain.Body[*policy.Manifest](c)
	for _, v := range c.Doors() {
		name := v.Definition().Name
		decider, decides := v.(vocabulary.Decider)
		if !decides || m == nil || isPath(subject) || v.Definition().CarriesSites {
			continue
		}
		for _, l := range m.Layers {
			d, ok := decider.Decide(subject, policy.Door{Rows: l.RowsFor(name)}, nil)
			ofDoor = ofDoor || ok
			if ok && !d.Allowed && l.Bound(policy.Noun(name)) {
				names = append(names, l.Name)
			}
		}
	}
	return names, ofDoor
}
