package view

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The page is fixed text around one JSON value, which its script shows through
// text nodes. A template package would add its reflection to every launch.
var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// page is the script's input. page.js declares the same types.
type page struct {
	ID        string        `json:"id"`
	Grid      Grid          `json:"grid"`
	Documents []string      `json:"documents"`
	Rows      []pageRow     `json:"rows"`
	Groups    []pageGroup   `json:"groups"`
	Roles     []string      `json:"roles"`
	Edges     []policy.Edge `json:"edges"`
}

type pageGroup struct {
	Key   string `json:"key"`
	Added bool   `json:"added"`
	Rows  []int  `json:"rows"`
}

type pageRow struct {
	Text   string `json:"text"`
	Column string `json:"column"`
	From   string `json:"from"`
	To     string `json:"to"`
	Origin string `json:"origin"`
	policy.Hold
	Uncovered string `json:"uncovered"`
	Steps     []Step `json:"steps"`
}

// Step is a term of a trace, as plain text.
type Step struct {
	Level   int    `json:"level"`
	Pointer string `json:"pointer"`
	Key     string `json:"key"`
	Value   string `json:"value"`
}

// Steps returns a trace's terms as people read them.
func Steps(t chain.Trace) []Step {
	steps := make([]Step, len(t.Terms))
	for i, term := range t.Terms {
		steps[i] = Step{term.Level, say.Plain(term.Pointer), say.Plain(Key(term)), say.Plain(Value(term))}
	}
	return steps
}

// Indented returns a document over many lines, each of them plain text.
func Indented(doc *policy.Document) string {
	text := jsontext.Value(doc.Canonical())
	_ = text.Indent(jsontext.WithIndent("  ")) // a document is valid JSON
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		lines[i] = say.Plain(line)
	}
	return strings.Join(lines, "\n")
}

// WritePage writes one HTML file that loads nothing else.
func WritePage(w io.Writer, c chain.Chain, traces []chain.Trace) error {
	m := chain.Body[*policy.Mechanisms](c)
	p := page{ID: say.Plain(c[0].ID()), Grid: NewGrid(c, traces), Edges: m.Edges}
	for _, doc := range c {
		p.Documents = append(p.Documents, Indented(doc))
	}
	for _, process := range m.Processes {
		p.Roles = append(p.Roles, process.Role)
	}
	for _, t := range traces {
		row := pageRow{Text: say.Plain(t.Row.String()), Column: columnOf(c, t.Row), Origin: say.Plain(t.Row.From), Hold: t.Row.Hold, Uncovered: t.Row.Uncovered, Steps: Steps(t)}
		row.From, row.To = t.Row.Edge()
		row.Note = say.Plain(row.Note)
		p.Rows = append(p.Rows, row)
	}
	for _, word := range Words(c[0].Level(), traces) {
		if key, last := say.Plain(word.Key), len(p.Groups)-1; last >= 0 && p.Groups[last].Key == key {
			p.Groups[last].Rows = append(p.Groups[last].Rows, word.Rows...)
		} else {
			p.Groups = append(p.Groups, pageGroup{key, word.Added, word.Rows})
		}
	}
	data, err := json.Marshal(p, jsontext.EscapeForHTML(true))
	if err != nil {
		return err
	}
	// A checkout with CRLF must not change what is hashed: browsers hash LF.
	css, js := strings.ReplaceAll(pageCSS, "\r", ""), strings.ReplaceAll(pageJS, "\r", "")
	_, err = strings.NewReplacer(
		"{{style-hash}}", digest(css), "{{script-hash}}", digest(js), "{{style}}", css, "{{script}}", js, "{{data}}", string(data),
	).WriteString(w, pageHTML)
	return err
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
