package autorun

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// mustHold judges what a path holds now, and fills in what can stay. Whatever cannot be read is at fault.
func (j *classifier) mustHold(r rule, n tree.Node, f *Finding) bool {
	switch {
	case r.kind == kindReviewOnly:
		return false
	case !n.IsFile(), r.kind == kindHooks, r.kind == kindHook, r.kind == kindGitFile:
		return true
	case r.kind == kindFile:
		return !j.onlyAddsApprovals(f.Path, n, f.Old) && !j.onlyChangesState(f.Path, n)
	case r.kind == kindIndex:
		escapes := false
		err := j.after.eachStaged(path.Dir(f.Path), path.Base(f.Path), func(e gitindex.Entry) { escapes = escapes || e.Escapes() })
		return escapes || isUnreadable(err)
	}
	content, err := j.after.read(f.Path, maxText)
	if err != nil {
		return isUnreadable(err)
	}
	old, now := "", string(content)
	if f.Old.IsFile() {
		old = j.before.Text(f.Path)
	}
	switch r.kind {
	case kindConfig:
		return judgeSettings(old, now, f, func(s gitconfig.Setting) bool { return j.isHarmless(f.Path, s) })
	case kindSequencerOptions:
		return judgeSettings(old, now, f, func(s gitconfig.Setting) bool {
			return strings.HasPrefix(s.Key, "options.") && (s.Key != "options.strategy" || isStrategy(s.Value))
		})
	case kindPointer:
		return now != old && !j.pointsInside(f.Path, now)
	case kindStrategy:
		return now != old && !isStrategy(strings.TrimSpace(now))
	case kindTodo:
		return judgeLines(old, now, f, func(words []string) bool { return words[0] != "x" && !strings.HasPrefix(words[0], "exec") })
	}
	return judgeLines(old, now, f, func(words []string) bool { return !slices.ContainsFunc(words, isUnsafeApplyOption) })
}

// isUnreadable is false for a file that has gone since the walk.
func isUnreadable(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }

// pointsInside reports whether a .git, commondir or alternates file leads, through no symlink, to a path inside the roots.
func (j *classifier) pointsInside(file, text string) bool {
	from, names := path.Dir(file), []string{pointer(text)}
	if strings.EqualFold(path.Base(file), "commondir") { // git writes no other
		return names[0] == "../.." && path.Base(path.Dir(from)) == "worktrees"
	} else if strings.EqualFold(path.Base(file), "alternates") {
		from, names = path.Dir(from), strings.Split(strings.TrimRight(text, "\n"), "\n")
	} else if strings.EqualFold(path.Base(file), ".git") && !strings.HasPrefix(text, "gitdir: ") {
		return true // git stops at such a file. uv puts an empty one in its caches.
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		real, links := j.after.resolve(from, name)
		return hasControl(name) || strings.HasPrefix(name, `"`) || !j.after.Covers(real) || slices.ContainsFunc(links, j.after.Covers)
	})
}

// judgeLines checks only the lines that the old file lacked.
func judgeLines(old, now string, f *Finding, isHarmless func(words []string) bool) (atFault bool) {
	had := map[string]bool{}
	for line := range strings.Lines(old) {
		had[strings.TrimSpace(line)] = true
	}
	f.Safe = []byte{}
	for line := range strings.Lines(strings.TrimPrefix(now, "\ufeff")) {
		words := strings.FieldsFunc(line, func(c rune) bool { return c <= ' ' })
		if len(words) == 0 || had[strings.TrimSpace(line)] || isHarmless(words) {
			f.Safe = append(f.Safe, line...)
		} else {
			atFault = true
		}
	}
	return atFault
}

// isStrategy reports whether git has a merge strategy built in. It runs any other as a program.
func isStrategy(name string) bool {
	return slices.Contains([]string{"ort", "recursive", "resolve", "octopus", "ours", "subtree"}, name)
}

func isUnsafeApplyOption(word string) bool {
	harmless := []string{"--whitespace=", "--ignore-whitespace", "--ignore-space-change", "--directory=", "--exclude=", "--include=", "--reject", "-C", "-p", "-q"}
	word = strings.TrimPrefix(word, "'")
	isOption := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "'")
	return isOption && !slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func hasControl(s string) bool {
	return strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c == 0x7f })
}

// onlyAddsApprovals reports whether an agent has done no more than add to its lists of approvals.
func (j *classifier) onlyAddsApprovals(file string, now, old tree.Node) bool {
	for pattern, keys := range autorunList().notes {
		if _, ok := startOf(pattern, file); !ok || old.Exists() && !old.IsFile() || now.Mode&0o111 != 0 {
			continue
		}
		was, is := map[string]string{}, map[string]string{}
		if old.Exists() && !flatten(was, "", jsontext.Value(j.before.Text(file)), keys) || !flatten(is, "", jsontext.Value(j.after.Text(file)), keys) {
			return false
		}
		for key, value := range was {
			if is[key] != value {
				return false
			}
		}
		for key, value := range is {
			if was[key] != value && value != listed {
				return false
			}
		}
		return true
	}
	return false
}

// onlyChangesState reports whether a file that a tool rewrites all the time has kept the parts that run something.
func (j *classifier) onlyChangesState(file string, now tree.Node) bool {
	for _, ref := range autorunList().parts {
		if _, ok := startOf(ref.pattern, file); ok && now.Size <= maxLoader {
			return slices.Equal(ref.expression().FindAllString(j.before.Text(file), -1), ref.expression().FindAllString(j.after.Text(file), -1))
		}
	}
	return false
}

// listed is the value that [flatten] gives each entry of a list that may grow. It is no JSON.
const listed = "listed"

// flatten gives each value of a JSON object its dotted key.
func flatten(into map[string]string, prefix string, object jsontext.Value, lists []string) (ok bool) {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil {
		return false
	}
	for name, value := range members {
		key := prefix + strings.ReplaceAll(name, ".", `\.`)
		var entries []string
		switch {
		case slices.Contains(lists, key) && json.Unmarshal(value, &entries) == nil:
			for _, entry := range entries {
				into[key+"\x00"+entry] = listed
			}
		case slices.ContainsFunc(lists, func(list string) bool { return strings.HasPrefix(list, key+".") }):
			if !flatten(into, key+".", value, lists) {
				return false
			}
		case value.Canonicalize() != nil:
			return false
		default:
			into[key] = string(value)
		}
	}
	return true
}

func mayBePolicy(file string, n tree.Node) bool {
	return n.IsFile() && n.Size <= policy.MaxBytes && slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(file)))
}

var versionKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^\x{feff}?|[{,]\s*)["']?pbp["']?\s*:`) })

// isPolicy reports whether a changed file is, or was, one of SHarness's own documents, wherever it lies.
func (j *classifier) isPolicy(c tree.Change) bool {
	is := func(t Tree, n tree.Node) bool {
		if !mayBePolicy(c.Path, n) || j.remade().Folder(c.Path) != "" {
			return false
		}
		text := t.Text(c.Path)
		return strings.Contains(text, "pbp") && versionKey().MatchString(text)
	}
	return is(j.before, c.From) || is(j.after, c.To)
}
