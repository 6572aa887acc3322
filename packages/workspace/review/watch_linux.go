package review

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// markWatched marks what matches the patterns of the policy's own rows, a link that
// could lead to such a match, and the file that a match links to.
func (r *Review) markWatched(changes []tree.Change) {
	patterns := slices.Concat(r.WatchPatterns, r.linkedTo())
	var ways []string
	for _, pattern := range patterns {
		ways = append(ways, ancestorPatterns(pattern)...)
	}
	ways = slices.Compact(slices.Sorted(slices.Values(ways)))
	onlyFolder := func(n tree.Node) bool { return n.IsDir() || !n.Exists() }
	for i, c := range changes {
		isSample, _ := doublestar.Match("/**/hooks/*.sample", c.Path) // git never runs them
		if isSample || onlyFolder(c.From) && onlyFolder(c.To) {
			continue
		}
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, c.Path) }
		changes[i].RunByHost = slices.ContainsFunc(patterns, matches) || c.To.IsLink() && slices.ContainsFunc(ways, matches)
	}
}

// ancestorPatterns returns the patterns of the folders that lead to a pattern's matches.
func ancestorPatterns(pattern string) (ways []string) {
	depth := 0
	for i := 1; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			depth--
		case '/':
			ways = append(ways, pattern[:i]+strings.Repeat("}", max(depth, 0)))
		}
	}
	return ways
}

// linkedTo returns patterns for where the real folder's links lead a watched name,
// as from .git/hooks/pre-commit to a script of the project.
func (r *Review) linkedTo() (patterns []string) {
	var host hostpath.Resolver
	for _, pattern := range r.WatchPatterns {
		matches, _ := host.Glob(pattern) // what is closed to the person is closed to their tools
		for _, match := range matches {
			if p, _ := host.Resolve(match); len(p.Links) > 0 {
				patterns = append(patterns, policy.QuotePattern(p.Real))
			}
		}
		for i := strings.LastIndexByte(pattern, '/'); i > 0; i = strings.LastIndexByte(pattern[:i], '/') {
			if p, _ := host.Resolve(pattern[:i]); len(p.Links) > 0 {
				patterns = append(patterns, policy.QuotePattern(p.Real)+pattern[i:])
			}
		}
	}
	return patterns
}
