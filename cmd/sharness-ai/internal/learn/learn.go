// Package learn turns what a run was refused into a level-3 document for the person
// to read. The app controls all that it is told about the run, so it checks each
// path on the host, and leaves out what is too sensitive to approve by routine.
package learn

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

// Run is a launch that has ended.
type Run struct {
	Launch launcher.Launch
	Result launcher.Result
	// Real is what the layers compare paths by.
	Real narrow.Real
}

// Entry is one line of a document: a path to read, write or exec, or a site.
type Entry struct {
	// Op is [policy.OpConnect] for a site.
	Op   policy.Op
	Text string
}

func (e Entry) String() string {
	if e.Op == policy.OpConnect {
		return "site " + e.Text
	}
	return string(e.Op) + " " + e.Text
}

// Withheld is something that the run was refused and that is not proposed. Neither
// text is yet safe for a terminal.
type Withheld struct{ What, Why string }

// Proposal is how a document should change.
type Proposal struct {
	// Added is new, and Covered has the document's entries that Added makes needless.
	Added, Covered []Entry
	Withheld       []Withheld
	// Passed lists the probes that were left out, and Guess is one that was not.
	Passed []string
	Guess  string
	// Known says that the document had something that was refused.
	Known bool
	// Incomplete says that the run was refused more than was noted.
	Incomplete bool
}

// proposer builds a proposal.
type proposer struct {
	Run
	places
	Proposal
	has policy.Grants
	// unfoldable has the folders that must not stand for their files.
	unfoldable map[string]bool
}

// Propose returns what to add to a document that has these grants.
func Propose(r Run, has policy.Grants) Proposal {
	p := &proposer{Run: r, places: r.places(), has: has, unfoldable: map[string]bool{}}
	p.addSites()
	p.addPaths()
	slices.SortFunc(p.Added, func(a, b Entry) int { return strings.Compare(a.String(), b.String()) })
	return p.Proposal
}

func (p *proposer) withhold(e Entry, why string) {
	if w := (Withheld{e.String(), why}); !slices.Contains(p.Withheld, w) && len(p.Withheld) < maxEntries {
		p.Withheld = append(p.Withheld, w)
	}
}

// maxEntries bounds what one run adds, and what it says. More would not be read.
const maxEntries = 1000

func (p *proposer) add(e Entry) {
	if len(p.Added) >= maxEntries {
		p.Incomplete = true
	} else if !slices.Contains(p.Added, e) {
		p.Added = append(p.Added, e)
	}
}

// forbiddingLayers says which layers would take a row away, or returns "".
func (p *proposer) forbiddingLayers(row policy.Row) string {
	if names := p.Launch.Chain.Forbidders(row, p.Real); names != nil {
		return "the layer " + strings.Join(names, ", ") + " does not allow it"
	}
	return ""
}
