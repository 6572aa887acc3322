package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/tools/internal/help"
)

// completions has where each shell looks beneath a prefix.
var completions = map[string]string{
	"bash": "share/bash-completion/completions/" + frontDoor,
	"zsh":  "share/zsh/site-functions/_" + frontDoor,
	"fish": "share/fish/vendor_completions.d/" + frontDoor + ".fish",
}

// manual returns the completions, and a page for each verb of the first program,
// the front door, and for each other program.
func manual(programs []string, version string, at time.Time) (tree, error) {
	pages := manPages{tree{}, version, at}
	for _, file := range programs[1:] {
		name := filepath.Base(file)
		text, err := runAs(file, name, "--help")
		if err != nil {
			return nil, err
		}
		pages.add(name, "a program of SHarness", section("DESCRIPTION", verbatim(string(text))), seeAlso(frontDoor))
	}
	text, err := runAs(programs[0], frontDoor, "help", "--format", "json")
	if err != nil {
		return nil, err
	}
	var root help.Verb
	if err := json.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	pages.addVerb(root, "") // last, since a door's verb and its program share a name
	for shell, name := range completions {
		if pages.files[name], err = runAs(programs[0], frontDoor, "completion", shell); err != nil {
			return nil, err
		}
	}
	return pages.files, nil
}

type manPages struct {
	files   tree
	version string
	at      time.Time
}

func (pages manPages) add(name, summary string, sections ...string) {
	pages.files["share/man/man1/"+name+".1"] = fmt.Appendf(nil, ".TH %s 1 %s \"SHarness %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s%s",
		strings.ToUpper(name), pages.at.Format(time.DateOnly), pages.version, escape(name), line(summary), strings.Join(sections, ""))
}

func (pages manPages) addVerb(v help.Verb, parent string) {
	name := strings.TrimPrefix(parent+"-"+v.Name, "-")
	var options, verbs string
	for _, o := range v.Flags {
		options += item(o)
	}
	for _, sub := range v.Verbs {
		verbs += ".TP\n.BR " + escape(name+"-"+sub.Name) + " (1)\n" + line(sub.Summary)
		pages.addVerb(sub, name)
	}
	pages.add(name, v.Summary, section("SYNOPSIS", line(v.Usage)), section("DESCRIPTION", paragraphs(cmp.Or(v.Description, v.Summary+"."))),
		section("OPTIONS", options), section("VERBS", verbs), section("EXAMPLES", verbatim(strings.Join(v.Examples, "\n"))), seeAlso(parent))
}

func item(o help.Flag) string {
	head := `\fB` + escape("--"+o.Name) + `\fR`
	if o.Short != "" {
		head = `\fB` + escape("-"+o.Short) + `\fR, ` + head
	}
	if o.Value != "" {
		head += ` \fI` + escape(o.Value) + `\fR`
	}
	return ".TP\n" + head + "\n" + line(o.Text())
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return ".SH " + title + "\n" + body
}

func seeAlso(page string) string {
	if page == "" {
		return section("SEE ALSO", line("The manual is in "+docFolder+"docs, beneath the prefix that has this page."))
	}
	return section("SEE ALSO", ".BR "+escape(page)+" (1)\n")
}

// paragraphs fills text, but for its indented lines.
func paragraphs(text string) string {
	var blocks []string
	for block := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		if strings.Contains("\n"+block, "\n ") || strings.Contains(block, "\t") {
			blocks = append(blocks, verbatim(block))
		} else {
			blocks = append(blocks, line(block))
		}
	}
	return strings.Join(blocks, ".PP\n")
}

func verbatim(text string) (roff string) {
	if text == "" {
		return ""
	}
	for l := range strings.Lines(text) {
		roff += `\&` + escape(strings.TrimRight(l, " \n")) + "\n"
	}
	return ".nf\n" + roff + ".fi\n"
}

// line returns text as one line that cannot be taken for a request.
func line(text string) string {
	text = escape(strings.Join(strings.Fields(text), " "))
	if strings.HasPrefix(text, ".") {
		text = `\&` + text
	}
	return text + "\n"
}

// escape keeps each character as it is typed, so that commands can be copied.
func escape(text string) string {
	var roff strings.Builder
	named := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '`': `\(ga`, '"': `\(dq`, '~': `\(ti`, '^': `\(ha`}
	for _, r := range text {
		if r > '~' {
			fmt.Fprintf(&roff, `\[u%04X]`, r)
		} else {
			roff.WriteString(cmp.Or(named[r], string(r)))
		}
	}
	return roff.String()
}
