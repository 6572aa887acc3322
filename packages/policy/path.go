package policy

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

const maxPathBytes = 4096

// Within reports whether the path p is root or lies beneath it. Both must be
// normalised. The comparison is of names only, so "~/a" is not within "/".
func Within(p, root string) bool {
	rest, ok := strings.CutPrefix(p, root)
	return ok && (rest == "" || rest[0] == '/' || root == "/")
}

// checkPath accepts a normalised path that starts at the root, at the home
// folder ("~") or at the folder of the launch (".").
func checkPath(p string) error {
	for _, anchor := range []string{"~", "."} {
		if p == anchor {
			return nil
		}
		if strings.HasPrefix(p, anchor+"/") {
			return checkNormal(anchor, p[1:])
		}
	}
	if !strings.HasPrefix(p, "/") {
		return fmt.Errorf(`the path %q must start with "/", "~/" or "./"`, clip(p))
	}
	return checkNormal("", p)
}

func checkAbsolute(p string) error {
	if !strings.HasPrefix(p, "/") {
		return fmt.Errorf("the path %q must be absolute", clip(p))
	}
	return checkNormal("", p)
}

func checkNormal(anchor, p string) error {
	clean := path.Clean(p)
	switch {
	case len(p) > maxPathBytes:
		return errors.New("the path is longer than 4096 bytes")
	case hasControl(p):
		return fmt.Errorf("the path %q contains a control character", clip(anchor+p))
	case anchor != "" && strings.Contains(p+"/", "/../"):
		return fmt.Errorf(`the path %q must not contain ".."`, clip(anchor+p))
	case anchor != "" && clean == "/":
		return fmt.Errorf("the path %q is not normalised; write %q", clip(anchor+p), anchor)
	case clean != p:
		return fmt.Errorf("the path %q is not normalised; write %q", clip(anchor+p), clip(anchor+clean))
	}
	return nil
}

// checkPattern accepts a path that may contain *, ?, [...] and **.
func checkPattern(p string) error {
	if _, err := path.Match(p, ""); err != nil {
		return fmt.Errorf("the pattern %q is malformed", clip(p))
	}
	return checkPath(p)
}

// QuotePattern returns the pattern that matches exactly the path p.
func QuotePattern(p string) string {
	var b strings.Builder
	for _, r := range p {
		if strings.ContainsRune(`*?[]{}\`, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
