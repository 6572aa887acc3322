package l1

import (
	"fmt"
	"strconv"
	"strings"

	doortext "github.com/sharness-ai/sharness-go/packages/door/text"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Row is a row of the chain, and what became of it.
type Row struct {
	Name string `json:"name"`
	policy.Row
	vocabulary.Verdict
}

// needsSHarness judges the rows that only the launcher and its doors can serve.
// A form asks it about whatever it has no word for.
func (s *source) needsSHarness(row chain.Row) vocabulary.Verdict {
	_, notSite := netsite.Of(row.Row)
	switch {
	case row.Where != nil && row.Where.Secret != "", policy.RoleOf(row.Door) == s.secretsDoor:
		return vocabulary.Less("nothing swaps a stand-in for a secret, so the app gets neither")
	case notSite == nil:
		return vocabulary.Less("this form cannot hold a list of sites, so they are closed")
	case row.Door != "", row.Subject != "":
		return vocabulary.Less("no door runs, so what a door would do is closed")
	case row.Op == policy.OpWatch:
		return vocabulary.More("a change is not reported at exit")
	case row.Op == policy.OpReview:
		return vocabulary.More("writes reach the real files at once, with no review")
	case row.Op == policy.OpGit:
		return vocabulary.More("what is written in the git folder is not checked")
	case row.Op == chain.OpCap:
		return vocabulary.More("this form has no such cap")
	case row.Op == policy.OpHide, row.Op == policy.OpReadOnly, row.Op == policy.OpShield:
		return vocabulary.More("this form cannot take that away")
	}
	return vocabulary.Less("this form cannot grant that alone, so it is closed")
}

// Summary names each row that is not held under its cause, the wider ones first,
// and then gives the notes. Its lines have no control characters.
func (t Translation) Summary() []string {
	var body []string
	count := map[vocabulary.Fate]int{}
	for _, fate := range []vocabulary.Fate{vocabulary.Wider, vocabulary.Narrower} {
		var causes []string
		names := map[string][]string{}
		for _, row := range t.Rows {
			if row.Fate != fate {
				continue
			}
			count[fate]++
			if names[row.Why] == nil {
				causes = append(causes, row.Why)
			}
			names[row.Why] = append(names[row.Why], "  "+printable(row.Name))
		}
		for _, why := range causes {
			body = append(append(body, fmt.Sprintf("cannot hold, %s: %s", fate, printable(why))), names[why]...)
		}
	}
	heading := []string{"held per replica only: each process of a door counts and asks by itself, and starts anew when it restarts"}
	for _, row := range t.Rows {
		if row.PerReplica {
			body, heading = append(append(body, heading...), "  "+printable(row.Name)), nil
		}
	}
	for _, note := range t.Notes {
		body = append(body, "note: "+printable(note))
	}
	head := fmt.Sprintf("policy %s as %s: of %d rows, %d held, %d narrower, %d wider",
		t.Policy, t.Form, len(t.Rows), len(t.Rows)-count[vocabulary.Narrower]-count[vocabulary.Wider], count[vocabulary.Narrower], count[vocabulary.Wider])
	return append([]string{head}, body...)
}

// printable quotes text that could end a comment or steer a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, doortext.Unprintable) {
		return strconv.QuoteToASCII(text)
	}
	return text
}

func comment(lines []string) string { return "# " + strings.Join(lines, "\n# ") + "\n" }
