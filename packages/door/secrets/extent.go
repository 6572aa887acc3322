package secrets

import (
	"bytes"
	"strings"
)

const (
	pemStart = "-----BEGIN "
	// maxBlock bounds a key block whose last line never comes.
	maxBlock = 32 << 10
)

// extent is what remains of a secret after the part that its pattern matched:
// everything up to a closing text, if there is one, then a run of letters,
// digits and the given marks. The zero value is outside any secret.
type extent struct {
	closers []string
	left    int // bytes in which the closers must come
	run     bool
	marks   string
}

func extentOf(s *start) extent {
	switch {
	case string(s.text) == pemStart:
		return extent{closers: []string{"-----END ", "-----"}, left: maxBlock}
	case bytes.HasPrefix(s.text, []byte("PuTTY")):
		return extent{closers: []string{"Private-MAC: "}, left: maxBlock, run: true}
	case s.Kind == "vault key":
		return extent{run: true, marks: "!#$%&()*+-./:;=?@[]^_{|}~"}
	case s.Kind == "bearer token":
		return extent{run: true, marks: "._~+/-="}
	case s.Kind == "JSON Web Token", string(s.text) == "ya29.", s.Kind == "GitLab token":
		return extent{run: true, marks: "._-"}
	}
	return extent{run: true, marks: "_-"}
}

// skip returns how much of text surely belongs to the secret, and whether the
// secret ends there.
func (e *extent) skip(text []byte, last bool) (n int, over bool) {
	for len(e.closers) > 0 {
		closer, view := e.closers[0], text[n:min(len(text), n+e.left)]
		switch i := bytes.Index(view, []byte(closer)); {
		case i >= 0:
			n, e.left, e.closers = n+i+len(closer), e.left-i-len(closer), e.closers[1:]
		case last || len(view) == e.left:
			n, e.closers = n+len(view), nil
		default:
			sure := max(len(view)-len(closer)+1, 0)
			e.left -= sure
			return n + sure, false
		}
	}
	for ; e.run; n++ {
		if n == len(text) {
			return n, false
		}
		if c := text[n]; !isAlphanumeric(c) && strings.IndexByte(e.marks, c) < 0 {
			break
		}
	}
	*e = extent{}
	return n, true
}
