package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// namesProgram reports whether an exec row could be for a command's first word.
// The kernel has the last word, since only it knows where a name leads.
func namesProgram(row, program string) bool {
	if path.Base(row) == path.Base(program) || policy.Within(program, row) {
		return true
	}
	// The door sees no files, so it knows a folder that PATH may search only by its name.
	return !strings.Contains(program, "/") && (slices.Contains([]string{"bin", "sbin"}, path.Base(row)) || policy.Within("/usr/local/bin", row))
}

// mentions reports whether a command, or a script among its arguments, has a
// program's name followed by the other words in order, within one simple command.
// It errs towards yes: it reads through quotes, so `echo "git push"` mentions git push.
func mentions(args, words []string) bool {
	text := strings.NewReplacer("\\\n", "", `\`, "", `"`, "", "'", "", "<", " ", ">", " ").Replace(strings.Join(args, " "))
	simple := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) })
	return inOrder(args, words) || slices.ContainsFunc(simple, func(s string) bool { return inOrder(strings.Fields(s), words) })
}

func inOrder(have, words []string) bool {
	next := 0
	for _, word := range have {
		if next == 0 {
			word = path.Base(word)
		}
		prefix, open := strings.CutSuffix(words[next], "*")
		if word == words[next] || open && strings.HasPrefix(word, prefix) {
			next++
			if next == len(words) {
				return true
			}
		}
	}
	return false
}
