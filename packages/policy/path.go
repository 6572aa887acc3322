package policy

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

const maxPathBytes = 4096

// Matching tries each way to choose among a pattern's braces, and each way to share a
// path's folders among its "**".
const (
	maxAlternatives = 256
	maxDoubleStars  = 4
)

// Within reports whether the path p is root or lies beneath it. Both must be
// normalised. The comparison is of names only, so "~/a" is not within "/".
func Within(p, root string) bool {
	rest, ok := strings.CutPrefix(p, root)
	return ok && (rest == "" || rest[0] == '/' || root == "/")
}

// CheckPath accepts a normalised path that starts at the root, at the home
// folder ("~") or at the folder of the launch (".").
func CheckPath(p string) error {
	for _, anchor := range []string{"~", "."} {
		if p == anchor {
			return nil
		}
		if strings.HasPrefix(p, anchor+"/") {
			return checkNormal(anchor, p[1:])
		}
	}
	if !strings.HasPrefix(p, "/") {
		return fmt.Errorf(`the path %q must start with "/", "~/" or "./"`, Clip(p))
	}
	return checkNormal("", p)
}

// CheckAbsolute accepts a normalised path that starts at the root.
func CheckAbsolute(p string) error {
	if !strings.HasPrefix(p, "/") {
		return fmt.Errorf("the path %q must be absolute", Clip(p))
	}
	return checkNormal("", p)
}

func checkNormal(anchor, p string) error {
	clean := path.Clean(p)
	switch {
	case len(p) > maxPathBytes:
		return errors.New("the path is longer than 4096 bytes")
	case HasControl(p):
		return fmt.Errorf("the path %q contains a control character", Clip(anchor+p))
	case anchor != "" && strings.Contains(p+"/", "/../"):
		return fmt.Errorf(`the path %q must not contain ".."`, Clip(anchor+p))
	case anchor != "" && clean == "/":
		return fmt.Errorf("the path %q is not normalised; write %q", Clip(anchor+p), anchor)
	case clean != p:
		return fmt.Errorf("the path %q is not normalised; write %q", Clip(anchor+p), Clip(anchor+clean))
	}
	return nil
}

// checkPattern accepts a path that may contain *, ?, [...] and **.
func checkPattern(p string) error {
	if _, err := path.Match(p, ""); err != nil {
		return fmt.Errorf("the pattern %q is malformed", Clip(p))
	}
	if err := CheckPatternCost(p); err != nil {
		return err
	}
	return CheckPath(p)
}

// CheckPatternCost refuses a pattern that could take too long to match.
func CheckPatternCost(p string) error {
	// A group counts the ways through the alternatives that have ended, and through the current one.
	type group struct{ ended, current, starsBefore, mostStars int }
	open, stars := []group{{current: 1}}, 0
	for i := 0; i < len(p); i++ {
		switch top := &open[len(open)-1]; {
		case p[i] == '\\':
			i++
		case p[i] == '[' && hasBrace(p[i:]):
			return fmt.Errorf(`the pattern %q has a brace between [ and ]; write it after a backslash`, Clip(p))
		case strings.HasPrefix(p[i:], "**"):
			stars, i = stars+1, i+1
		case p[i] == '{':
			open = append(open, group{current: 1, starsBefore: stars})
		case p[i] == ',' && len(open) > 1:
			top.ended, top.current, top.mostStars, stars = top.ended+top.current, 1, max(top.mostStars, stars), top.starsBefore
		case p[i] == '}' && len(open) > 1:
			open, stars = open[:len(open)-1], max(top.mostStars, stars)
			open[len(open)-1].current *= top.ended + top.current
		}
		if top := open[len(open)-1]; top.ended+top.current > maxAlternatives {
			return fmt.Errorf("the pattern %q has more than %d alternatives; write several patterns", Clip(p), maxAlternatives)
		} else if stars > maxDoubleStars {
			return fmt.Errorf(`the pattern %q has "**" more than %d times`, Clip(p), maxDoubleStars)
		}
	}
	return nil
}

// hasBrace reports whether the class that starts rest has a brace that is not quoted.
// Some matchers would take it for a group's.
func hasBrace(rest string) bool {
	for i := 0; i < len(rest) && rest[i] != ']'; i++ {
		switch rest[i] {
		case '\\':
			i++
		case '{', '}':
			return true
		}
	}
	return false
}

// QuotePattern returns the pattern that matches exactly the path p.
func QuotePattern(p string) string {
	var b strings.Builder
	for _, c := range []byte(p) { // a name need not be UTF-8
		if strings.IndexByte(`*?[]{}\`, c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}
