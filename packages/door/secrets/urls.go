package secrets

import (
	"bytes"
	"iter"
)

const (
	// minPassword is the length below which a password is taken for a sample.
	minPassword = 8
	maxUserinfo = 512
)

// URLPasswords finds the password in each URL such as postgres://user:PASSWORD@host. It passes
// over placeholders: a variable, a format's verb, and what fails [LooksChosen].
//
// [Find] does not know this format, since tests and samples are full of it, and a door that
// refuses would refuse those files. A stand-in for one costs nothing.
func URLPasswords(text []byte) iter.Seq[Value] {
	return func(yield func(Value) bool) {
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
			if LooksChosen(password) && !isPlaceholder && !yield(Value{at + begin, at + end, at + begin}) {
				return
			}
		}
	}
}

// inAuthority leaves out the brackets of templates, and what JSON or source code would escape.
func inAuthority(c byte) bool {
	return isAlphanumeric(c) || bytes.IndexByte([]byte("-._~%!$&*+=^:@"), c) >= 0
}

// LooksChosen reports whether a text has 8 bytes or more, with a letter and a digit, and so is no plain word or number.
func LooksChosen(text []byte) bool {
	isLetter := func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
	return len(text) >= minPassword && bytes.ContainsAny(text, "0123456789") && bytes.ContainsFunc(text, isLetter)
}
