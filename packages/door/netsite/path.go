package netsite

import (
	"errors"
	"net/url"
	"strings"
)

// cutPath splits what follows a URL's scheme. A final slash is not part of the path.
func cutPath(rest string) (authority, path string) {
	if at := strings.IndexByte(rest, '/'); at >= 0 {
		return rest[:at], strings.TrimSuffix(rest[at:], "/")
	}
	return rest, ""
}

func checkSitePath(path string) error {
	switch _, err := url.PathUnescape(path); {
	case path == "":
		return nil
	case err != nil, len(path) > 2048, strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }):
		return errors.New("needs a path of up to 2048 printable ASCII characters; write others as %XX")
	case HasDotSegment(path):
		return errors.New(`has "." or ".." in its path`)
	}
	for segment := range strings.SplitSeq(path[1:], "/") {
		if segment == "" || segment != "*" && strings.Contains(segment, "*") {
			return errors.New(`has an empty segment in its path, or a "*" that is not a whole segment`)
		}
	}
	return nil
}

// CoversPath reports whether a request's path, as it is sent, is the site's or
// lies beneath it. Segments are compared decoded, and in their own letter case.
func (s Site) CoversPath(path string) bool {
	for want := range strings.SplitSeq(s.Path, "/") {
		var sent string
		sent, path, _ = strings.Cut(path, "/")
		got, err := url.PathUnescape(sent)
		decoded, _ := url.PathUnescape(want) // parsing the site has checked it
		anyOne := want == "*" && got != "" && !strings.ContainsAny(unfold(got), `/\`)
		if s.Path != "" && (err != nil || !anyOne && got != decoded) {
			return false
		}
	}
	return true
}

// HasDotSegment reports whether some server could read a segment of a path as "."
// or "..": after decoding it more than once, taking a backslash for a slash, or
// dropping what follows a semicolon.
func HasDotSegment(path string) bool {
	for segment := range strings.FieldsFuncSeq(unfold(path), func(r rune) bool { return r == '/' || r == '\\' }) {
		if end := strings.IndexAny(segment, ";?#\x00"); end >= 0 {
			segment = segment[:end]
		}
		segment = strings.Trim(segment, " \t\r\n")
		if segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

// unfold decodes %XX until none is left, in one pass.
func unfold(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	out := make([]byte, 0, len(path))
	for i := range len(path) {
		for out = append(out, path[i]); len(out) >= 3 && out[len(out)-3] == '%'; {
			decoded, err := url.PathUnescape(string(out[len(out)-3:]))
			if err != nil {
				break
			}
			out = append(out[:len(out)-3], decoded...)
		}
	}
	return string(out)
}

// Fold lower-cases a written site, apart from its path.
func Fold(text string) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return lowerASCII(text)
	}
	authority, path := cutPath(rest)
	return lowerASCII(scheme+"://"+authority) + path
}
