package help

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const heading = `# Verbs and flags

This page is made from the program's help by ` + "`make reference`" + `. [The command line](cli.md) is the guide.
`

// plain keeps text from being read as markup, or as the end of a cell.
var plain = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "\n", " ")

// Markdown returns the reference page for the root verb.
func Markdown(root Verb) string {
	p := page{first: map[Flag]string{}}
	p.WriteString(heading)
	for _, v := range root.Verbs {
		p.add(v, "")
	}
	return p.String()
}

type page struct {
	strings.Builder
	// first has the verb that each flag is described under.
	first map[Flag]string
}

func (p *page) add(v Verb, parent string) {
	name := strings.TrimSpace(parent + " " + v.Name)
	fmt.Fprintf(p, "\n%s %s\n\n%s\n", strings.Repeat("#", 2+strings.Count(name, " ")), name, prose(cmp.Or(v.Description, v.Summary+".")))
	if len(v.Verbs) == 0 || len(v.Flags) > 0 {
		fmt.Fprintf(p, "\n```\n%s\n```\n", v.Usage)
	}
	p.addFlags(v.Flags, name)
	for _, sub := range v.Verbs {
		p.add(sub, name)
	}
}

func (p *page) addFlags(flags []Flag, verb string) {
	var rows string
	var others []string
	shared := map[string][]string{}
	for _, f := range flags {
		if other := p.first[f]; other != "" {
			shared[other] = append(shared[other], "`--"+f.Name+"`")
			if !slices.Contains(others, other) {
				others = append(others, other)
			}
			continue
		}
		p.first[f] = verb
		rows += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(strings.TrimSpace("--"+f.Name+" "+f.Value), "|", `\|`), plain.Replace(f.Text()))
	}
	if rows != "" {
		p.WriteString("\n| Flag | Meaning |\n|---|---|\n" + rows)
	}
	for _, other := range others {
		fmt.Fprintf(p, "\nAs for [%s](#%s): %s.\n", other, strings.ReplaceAll(other, " ", "-"), strings.Join(shared[other], ", "))
	}
}

// prose keeps paragraphs, and makes indented lines a block of code.
func prose(text string) string {
	blocks := strings.Split(strings.TrimSpace(text), "\n\n")
	for i, block := range blocks {
		blocks[i] = plain.Replace(block)
		if strings.Contains("\n"+block, "\n ") || strings.Contains(block, "\t") {
			blocks[i] = "```\n" + block + "\n```"
		}
	}
	return strings.Join(blocks, "\n\n")
}
