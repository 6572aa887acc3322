package edit

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// yamlFile keeps comments, and the spelling of the lines that do not change.
type yamlFile struct {
	text     []byte
	document yaml.Node
	comments []string
}

func (f *yamlFile) read(text []byte) (*yaml.Node, error) {
	if err := yaml.NewDecoder(bytes.NewReader(text)).Decode(&f.document); err != nil {
		return nil, err
	}
	f.text, f.comments = text, commentsOf(&f.document)
	return f.document.Content[0], nil
}

func commentsOf(n *yaml.Node) (lines []string) {
	for line := range strings.Lines(n.HeadComment + "\n" + n.LineComment + "\n" + n.FootComment) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	for _, child := range n.Content {
		lines = append(lines, commentsOf(child)...)
	}
	return lines
}

func (f *yamlFile) write() ([]byte, error) {
	indent := min(max(len(indentOf(f.text)), 2), 9)
	compact := !bytes.Contains(f.text, []byte("\n ")) || hasCompactList(&f.document)
	plain, err := yaml.Dump(&f.document, yaml.WithV4Defaults(), yaml.WithIndent(indent), yaml.WithCompactSeqIndent(compact), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, err
	}
	// The library drops blank lines and alignment. They are put back only if that changes no meaning.
	if spelt := restoreSpacing(f.text, plain); sameMeaning(spelt, plain) {
		plain = spelt
	}
	// The comments of what was removed are still the person's.
	for _, comment := range f.comments {
		if !bytes.Contains(plain, []byte(comment)) {
			plain = append(plain, comment+"\n"...)
		}
	}
	return plain, nil
}

// hasCompactList reports whether some list's dashes stand directly beneath its key.
func hasCompactList(n *yaml.Node) bool {
	for i := 1; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if list := n.Content[i]; list.Kind == yaml.SequenceNode && list.Style == 0 && list.Line > 0 && list.Column == n.Content[i-1].Column {
			return true
		}
	}
	return slices.ContainsFunc(n.Content, hasCompactList)
}

func sameMeaning(a, b []byte) bool {
	first, err := policy.Parse("a.yaml", a)
	second, other := policy.Parse("b.yaml", b)
	return err == nil && other == nil && first.Hash() == second.Hash()
}

// lookAhead is how many old lines may have gone between two that stayed.
const lookAhead = 64

// restoreSpacing returns the new text, with each line that differs only in spaces from one
// of the old text as it was there, after the blank lines that it had.
func restoreSpacing(old, changed []byte) []byte {
	bare := func(line string) string { return strings.Join(strings.Fields(line), "") }
	rest := strings.Split(string(old), "\n")
	var out []byte
	for line := range strings.Lines(string(changed)) {
		wanted := bare(line)
		if wanted == "" {
			continue
		}
		ahead := rest[:min(len(rest), lookAhead)]
		i := slices.IndexFunc(ahead, func(l string) bool { return bare(l) == wanted })
		if key, _, isKey := strings.Cut(line, ":"); i >= 0 {
			line = rest[i] + "\n"
		} else if next := slices.IndexFunc(ahead, func(l string) bool { return bare(l) != "" }); isKey && next >= 0 && strings.HasPrefix(rest[next], key+":") {
			i = next // the same key, with another value
		}
		for j := i - 1; j >= 0 && bare(rest[j]) == ""; j-- {
			out = append(out, '\n')
		}
		out, rest = append(out, line...), rest[i+1:]
	}
	return out
}
