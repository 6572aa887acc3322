package scrub

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

const secret = "abab/s3cr3t+<abab"

func newSet() *Set {
	s := new(Set)
	s.Add(secret)
	return s
}

func TestEverySplitOfABody(t *testing.T) {
	text := "ab" + secret + secret + " abab/s3 " + secret[:5]
	want := strings.ReplaceAll(text, secret, strings.Repeat("*", len(secret)))
	readers := []io.Reader{iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))}
	for at := range text {
		readers = append(readers, io.MultiReader(strings.NewReader(text[:at]), strings.NewReader(text[at:])))
	}
	for i, from := range readers {
		r := &http.Response{Body: io.NopCloser(from), Request: new(http.Request)}
		if err := errors.Join(newSet().Response(r), iotest.TestReader(r.Body, []byte(want))); err != nil {
			t.Errorf("reader %d: %v", i, err)
		}
	}
}

func TestABrokenBodyKeepsBackTheStartOfASecret(t *testing.T) {
	from := io.MultiReader(strings.NewReader("x "+secret[:9]), iotest.ErrReader(io.ErrUnexpectedEOF))
	if got, err := io.ReadAll(&body{set: newSet(), from: from}); string(got) != "x " || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSpellings(t *testing.T) {
	texts := []string{`abab\/s3cr3t+<abab`, `abab/s3cr3t+\u003cabab`, "abab%2Fs3cr3t%2B%3Cabab",
		"abab%2fs3cr3t%2b%3cabab", "abab/s3cr3t%2B%3Cabab", `abab/s3cr3t\u002B\u003Cabab`}
	for _, before := range []string{"", "a", "ab", "abc"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(before+secret+"!")), base64.URLEncoding.EncodeToString([]byte(before+secret)))
	}
	for _, text := range texts {
		if got := newSet().String(text); len(got) != len(text) || strings.Count(got, "*") < len(secret) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestASecretInAHeadersName(t *testing.T) {
	s, h := new(Set), http.Header{}
	s.Add("lowerUPPER42")
	h.Set("x-lowerUPPER42", "1")
	h.Set("Other", "1")
	s.Header(h)
	if len(h) != 1 || h.Get("Other") != "1" {
		t.Errorf("got %v", h)
	}
}

func TestASecretAcrossTheFragmentsOfALongFrame(t *testing.T) {
	payload := strings.Repeat("x", maxFragment-5) + secret + strings.Repeat("y", 300)
	var sender frames
	sender.emit(finBit|2, []byte(payload))
	out, err := io.ReadAll(&frames{set: newSet(), from: bufio.NewReader(&sender.out)})
	var want frames
	want.emit(2, []byte(payload[:maxFragment-5]))
	want.emit(finBit, []byte(newSet().String(payload[maxFragment-5:])))
	if err != nil || !bytes.Equal(out, want.out.Bytes()) || bytes.Contains(out, []byte("s3cr3t")) {
		t.Errorf("got %d bytes, %v", len(out), err)
	}
}

func TestFramesThatCannotBeRead(t *testing.T) {
	for frame, want := range map[string]error{"\x81\x01a": nil, "\xc1\x01a": errFrame, "\x81\x81maska": errFrame, "\x89\x7e\x00\x80": errFrame} {
		if _, err := io.ReadAll(&frames{set: newSet(), from: bufio.NewReader(strings.NewReader(frame))}); !errors.Is(err, want) {
			t.Errorf("%q: %v", frame, err)
		}
	}
}

func BenchmarkBytes(b *testing.B) {
	s, text := new(Set), make([]byte, pieceSize)
	s.Add("tok_Zk3v9QeL0aXb7RmT2cYh5NwUd8JsPf41GiOy")
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	text = []byte(base64.StdEncoding.EncodeToString(text))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		s.settle(text)
	}
}

func TestEscapesWithinJSON(t *testing.T) {
	s := new(Set)
	s.Add("k3y???~~~pad==")
	encoded := base64.StdEncoding.EncodeToString([]byte("k3y???~~~pad=="))
	for _, text := range []string{`k3y???~~~pad\u003d\u003d`, strings.ReplaceAll(encoded, "/", `\/`), strings.ReplaceAll(encoded, "+", `\u002B`)} {
		if got := s.String(text); text == encoded || !strings.HasPrefix(got, strings.Repeat("*", 18)) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

// FuzzBody holds that a secret is masked wherever it lies and however the body is cut, and that the length stays.
func FuzzBody(f *testing.F) {
	f.Add("ab", "abab", uint8(3))
	f.Add(secret[:9], secret[2:], uint8(0))
	f.Fuzz(func(t *testing.T, before, after string, cut uint8) {
		text := before + secret + after
		at := int(cut) % len(text)
		got, err := io.ReadAll(&body{set: newSet(), response: new(http.Response), from: io.MultiReader(strings.NewReader(text[:at]), strings.NewReader(text[at:]))})
		if err != nil || len(got) != len(text) || bytes.Contains(got, []byte(secret)) {
			t.Errorf("%q became %q, %v", text, got, err)
		}
	})
}

func TestAPageIsCleanedInItsFirst256KiB(t *testing.T) {
	for size, masked := range map[int]bool{256 << 10: true, 256<<10 + 1: false} {
		r := &http.Response{Body: io.NopCloser(strings.NewReader(strings.Repeat(" ", size-len(secret)) + secret))}
		pageErr := newSet().Page(r)
		got, err := io.ReadAll(r.Body)
		if err = errors.Join(pageErr, err); err != nil || len(got) != size || bytes.Contains(got, []byte(secret)) == masked {
			t.Errorf("a page of %d bytes has %d and ends in %q, %v", size, len(got), bytes.TrimSpace(got), err)
		}
	}
}
