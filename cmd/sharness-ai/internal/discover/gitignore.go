package discover

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ignoreRule is one line of a file that gitignore(5) describes.
type ignoreRule struct {
	// dir is the folder that the pattern starts at.
	dir, pattern        string
	negated, onlyFolder bool
}

// ignoreRules are in rising order of rank.
type ignoreRules []ignoreRule

// with adds the lines of a file that applies in dir.
func (rules ignoreRules) with(dir, text string) ignoreRules {
	rules = slices.Clip(rules)
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		r := ignoreRule{dir: dir, pattern: strings.TrimRight(line, " ")}
		if strings.HasSuffix(r.pattern, `\`) && r.pattern != line { // a space that is meant
			r.pattern += " "
		}
		if r.pattern == "" || r.pattern[0] == '#' {
			continue
		}
		r.pattern, r.negated = strings.CutPrefix(r.pattern, "!")
		r.pattern, r.onlyFolder = strings.CutSuffix(r.pattern, "/")
		if !strings.Contains(r.pattern, "/") {
			r.pattern = "**/" + r.pattern
		} else if strings.HasSuffix(r.pattern, "/**") { // all that is in the folder, and not the folder
			r.pattern += "/*"
		}
		r.pattern = strings.TrimPrefix(r.pattern, "/")
		rules = append(rules, r)
	}
	return rules
}

// ignore reports whether p, or a folder between top and it, is ignored.
func (rules ignoreRules) ignore(top, p string, isDir bool) bool {
	if parent := path.Dir(p); parent != top && rules.ignore(top, parent, true) {
		return true
	}
	for _, r := range slices.Backward(rules) {
		if p != r.dir && policy.Within(p, r.dir) && (isDir || !r.onlyFolder) && matchesAsGit(r.pattern, p[len(r.dir)+1:]) {
			return !r.negated
		}
	}
	return false
}
