// Package l1 writes a chain's mechanisms in another enforcer's form, and says
// row by row what that form cannot hold.
//
// What a form cannot grant exactly it leaves out, if it can. Only a limit that it
// has no word for makes it wider than the policy, and that row is named.
//
// A new form is one file with a function of a [source], and one entry in [ownForms], or a door's [vocabulary.Translator].
package l1

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// form is an enforcer's language.
type form struct {
	name  string
	write func(*source) (draft, error)
	// commented says that a line which starts with "#" is a comment.
	commented bool
	// local says that the form depends on this host's files or variables.
	local bool
}

var ownForms = []form{
	{name: "bubblewrap", write: bubblewrap, commented: true, local: true},
	{name: "docker", write: docker, commented: true, local: true},
	{name: "kubernetes", write: kubernetes, commented: true},
	{name: "claude-code", write: claudeCode, local: true},
}

// formsOf returns the forms that hold a whole policy, and then the doors'.
func formsOf(doors policy.Vocabularies) []form {
	forms := slices.Clone(ownForms)
	for _, v := range slices.Backward(doors) {
		translator, ok := v.(vocabulary.Translator)
		if !ok {
			continue
		}
		forms = append(forms, form{name: translator.Form(), write: func(s *source) (draft, error) {
			door, _ := s.chain.Door(v.Definition().Name)
			t, err := translator.Translate(s.chain[0].ID(), door, s.Principal)
			return draft{t.Text, func(row chain.Row) vocabulary.Verdict { return t.Judge(row.Row, row.Door) }, t.Notes}, err
		}})
	}
	return forms
}

// draft is what a form makes of a source.
type draft struct {
	text string
	// judge is asked about every row of the chain.
	judge func(chain.Row) vocabulary.Verdict
	notes []string
}

// Forms returns the names that [Translate] takes.
func Forms(doors policy.Vocabularies) (names []string) {
	for _, f := range formsOf(doors) {
		names = append(names, f.name)
	}
	return names
}

// Options are what a form needs that no policy says.
type Options struct {
	// Host is where paths are resolved and variables' names are found.
	Host launcher.Host
	// Image is the container image, for the forms that run one.
	Image string
	// DoorImage has sharness-ai and the nodes. It and the next three are for Kubernetes.
	DoorImage string
	// Namespace and TrustDomain make up the workloads' SPIFFE IDs.
	Namespace, TrustDomain string
	// Identity is [IdentityCSI], which is the default, or [IdentitySecret].
	Identity string
	// Principal is whom a bucket policy is about.
	Principal string
}

// Translation is a policy in another form.
type Translation struct {
	Form   string      `json:"form"`
	Policy policy.Hash `json:"policy"`
	// Text is the script, manifest or settings. Where the form has comments, it
	// starts with [Translation.Summary].
	Text string `json:"text"`
	// Rows has every row of the chain.
	Rows []Row `json:"rows"`
	// Notes are the differences that belong to no one row.
	Notes []string `json:"notes"`
}

// Translate writes a chain in one of the [Forms].
func Translate(c chain.Chain, to string, o Options) (Translation, error) {
	forms := formsOf(c.Doors())
	i := slices.IndexFunc(forms, func(f form) bool { return f.name == to })
	if i < 0 {
		return Translation{}, fmt.Errorf("there is no form %q; the nearest is %q, of %s", to, policy.Nearest(to, Forms(c.Doors())), strings.Join(Forms(c.Doors()), ", "))
	}
	s := newSource(c, o)
	d, err := forms[i].write(s)
	if err != nil {
		return Translation{}, err
	}
	t := Translation{Form: to, Policy: c[0].Hash(), Text: d.text, Notes: d.notes}
	for _, row := range s.rows {
		t.Rows = append(t.Rows, Row{Name: row.String(), Row: row.Row, Verdict: d.judge(row)})
	}
	if forms[i].commented {
		t.Text = comment(t.Summary()) + t.Text
	}
	return t, nil
}
