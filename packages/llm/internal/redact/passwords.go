package redact

import (
	"bytes"
	"iter"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
)

const (
	// minPassword is the length below which a password is taken for a sample.
	minPassword = 8
	maxUserinfo = 512
)

// urlPasswords finds the password in each URL such as postgres://user:PASSWORD@host. It passes
// over placeholders: a variable, a format's verb, and what fails [looksChosen].
//
// [secrets.Find] does not know this format, since tests and samples are full of it, and a door that
// refuses would refuse those files. A stand-in for one costs nothing.
func urlPasswords(text []byte) iter.Seq[secrets.Value] {
	return func(yield func(secrets.Value) bool) {
		for at := 0; ; {
			i := bytes.Index(text[at:], []byte("://"))
			if i < 0 {
				return
			}
			at += i + len("://")
			n := 0
			for at+n < len(text) && n < maxUserinfo && inAuthority(text[at+n]) {
				n++
			}
			authority := text[at : at+n]
			begin, end := bytes.IndexByte(authority, ':')+1, bytes.LastIndexByte(authority, '@')
			if begin == 0 || end < begin {
				continue
			}
			password := authority[begin:end]
			isPlaceholder := bytes.HasPrefix(password, []byte("$")) || bytes.HasPrefix(password, []byte("%")) && bytes.HasSuffix(password, []byte("%"))
			if looksChosen(password) && !isPlaceholder && !yield(secrets.Value{Begin: at + begin, End: at + end, Secret: at + begin}) {
				return
			}
		}
	}
}

// inAuthority leaves out the brackets of templates, and what JSON or source code would escape.
func inAuthority(c byte) bool {
	return c >= '0' && c <= '9' || isLetter(rune(c)) || bytes.IndexByte([]byte("-._~%!$&*+=^:@"), c) >= 0
}

// looksChosen reports whether a text has 8 bytes or more, with a letter and a digit, and so is no plain word or number.
func looksChosen(text []byte) bool {
	return len(text) >= minPassword && bytes.ContainsAny(text, "0123456789") && bytes.ContainsFunc(text, isLetter)
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
