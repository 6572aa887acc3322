package autorun

import (
	_ "embed"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

//go:embed list.txt
var listText string

// list is list.txt. Its patterns are in lower case.
type list struct {
	// inFolder has the patterns of several names by the first, and named those of one.
	inFolder map[string][]pattern
	named    []pattern
	loads    []reference
	parts    []reference
	// notes has the keys that may grow, by the file's pattern.
	notes    map[string][]string
	programs []string
	unasked  []string
}

type pattern struct{ tool, text string }

// reference is a way in which one file names another.
type reference struct {
	pattern    string
	expression func() *regexp.Regexp
	otherwise  string
	// onPath says that it names a folder of commands.
	onPath bool
}

var autorunList = sync.OnceValue(func() *list {
	l := &list{inFolder: map[string][]pattern{}, notes: map[string][]string{}}
	for line := range strings.Lines(listText) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		switch kind, rest := words[0], words[1:]; kind {
		case "file":
			for _, text := range rest[1:] {
				l.addFile(pattern{rest[0], strings.ToLower(text)})
			}
		case "loads", "path":
			compile := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(rest[1]) })
			l.loads = append(l.loads, reference{rest[0], compile, strings.Join(rest[2:], ""), kind == "path"})
		case "parts":
			l.parts = append(l.parts, reference{pattern: rest[0], expression: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(rest[1]) })})
		case "notes":
			l.notes[rest[0]] = rest[1:]
		case "program":
			l.programs = append(l.programs, rest...)
		case "unasked":
			l.unasked = append(l.unasked, rest...)
		}
	}
	return l
})

func (l *list) addFile(p pattern) {
	if first, _, several := strings.Cut(p.text, "/"); several {
		l.inFolder[first] = append(l.inFolder[first], p)
	} else {
		l.named = append(l.named, p)
	}
}

// tool returns the tool that obeys a file of this name, or "". A link is also obeyed if
// it stands in for a folder on the way to such a file.
func (l *list) tool(file string, isLink bool) string {
	file = strings.ToLower(file)
	for _, p := range l.named {
		if doublestar.MatchUnvalidated(p.text, path.Base(file)) {
			return p.tool
		}
	}
	for rest := file; rest != ""; {
		first, after, _ := strings.Cut(rest, "/")
		for _, p := range l.inFolder[first] {
			if doublestar.MatchUnvalidated(p.text, rest) && (after != "" || isLink) || isLink && leadsTo(p.text, after) {
				return p.tool
			}
		}
		rest = after
	}
	return ""
}

// leadsTo reports whether the names after a pattern's first could be a folder on the way to a match.
func leadsTo(pattern, after string) bool {
	if after == "" {
		return true
	}
	_, rest, _ := strings.Cut(pattern, "/")
	return strings.Contains(rest, "/") && strings.Contains(rest, path.Base(after))
}

// startOf returns the folder that a pattern starts in, if a path ends with a match.
func startOf(pattern, file string) (dir string, ok bool) {
	dir = file
	for range strings.Count(pattern, "/") + 1 {
		dir = path.Dir(dir)
	}
	return dir, doublestar.MatchUnvalidated(pattern, strings.ToLower(strings.TrimPrefix(file[len(dir):], "/")))
}
