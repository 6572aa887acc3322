package gitconfig

import (
	"bytes"
	"fmt"
	"strings"
)

// Name returns the setting's name as `git config` takes it.
func (s Setting) Name() string {
	if s.Subsection == "" {
		return s.Key
	}
	return strings.Replace(s.Key, ".", "."+s.Subsection+".", 1)
}

// Format returns the text of a file with these settings.
func Format(settings []Setting) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var text strings.Builder
	last := ""
	for _, s := range settings {
		section, name, _ := strings.Cut(s.Key, ".")
		if s.Subsection != "" {
			section += ` "` + quote(s.Subsection) + `"`
		}
		if section != last {
			fmt.Fprintf(&text, "[%s]\n", section)
		}
		last = section
		fmt.Fprintf(&text, "\t%s = \"%s\"\n", name, quote(s.Value))
	}
	return text.String()
}

// Edit returns a file's text without some settings, and with others at its end. All
// else stays, comments too, but for a byte-order mark and the CR of each CRLF.
func Edit(text string, remove func(Setting) bool, add []Setting) (string, error) {
	text = plain(text)
	var edited []byte
	done := 0
	err := scan(text, func(s Setting, start, end int) {
		if !remove(s) {
			return
		}
		before := strings.TrimRight(text[done:start], " \t")
		if strings.HasSuffix(text[:done+len(before)], "\n") && strings.HasPrefix(text[end:], "\n") {
			end++                                                 // it had a line to itself
			if rest := text[end:]; rest == "" || rest[0] == '[' { // and was the last of its section
				edited = withoutLastHeader(append(edited, before...))
				before = ""
			}
		}
		edited = append(edited, before...)
		done = end
	})
	edited = append(edited, text[done:]...)
	if len(add) > 0 && len(edited) > 0 && edited[len(edited)-1] != '\n' {
		edited = append(edited, '\n')
	}
	if len(add) > 0 && bytes.HasSuffix(edited, []byte("\\\n")) { // or the last value would go on
		edited = append(edited, '\n')
	}
	return string(edited) + Format(add), err
}

// withoutLastHeader drops the last line if that only begins a section.
func withoutLastHeader(text []byte) []byte {
	start := bytes.LastIndexByte(text[:max(len(text)-1, 0)], '\n') + 1
	line := string(text[start:])
	settings, err := Parse(line)
	if err == nil && len(settings) == 0 && strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]\n") && !bytes.HasSuffix(text[:start], []byte("\\\n")) {
		return text[:start]
	}
	return text
}
