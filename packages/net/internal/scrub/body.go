package scrub

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// pieceSize is that of a TLS record.
const pieceSize = 16 << 10

// Ask limits a request to the encodings that [Set.Response] can look into.
func Ask(h http.Header) {
	h.Del("Sec-Websocket-Extensions")
	if h.Get("Range") == "" && strings.Contains(h.Get("Accept-Encoding"), "gzip") {
		h.Set("Accept-Encoding", "gzip")
	} else {
		h.Set("Accept-Encoding", "identity")
	}
}

// Response cleans the head now, and the body and trailers as they are read. A
// compressed body is decoded. It fails on a reply that it cannot look into.
func (s *Set) Response(r *http.Response) error {
	encoding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ","))
	s.Header(r.Header)
	s.Header(r.Trailer)
	if r.StatusCode == http.StatusSwitchingProtocols {
		return s.webSocket(r)
	}
	if r.Request.Method == http.MethodHead || r.StatusCode == http.StatusNotModified {
		encoding = "" // it describes a body that is not there
	}
	b := &body{set: s, response: r, Closer: r.Body, from: r.Body}
	switch encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		b.decoder = func(from io.Reader) (io.Reader, error) { return gzip.NewReader(from) }
	case "deflate":
		b.decoder = func(from io.Reader) (io.Reader, error) { return zlib.NewReader(from) }
	default:
		return errors.New("the reply has an encoding that was not asked for, in which a secret could not be found")
	}
	if b.decoder != nil && r.ContentLength != 0 {
		r.ContentLength = -1
		r.Header.Del("Content-Length")
		r.Header.Del("Content-Encoding")
	} else {
		b.decoder = nil
	}
	r.Body = b
	return nil
}

// maxPage is far more than a proxy's own pages have.
const maxPage = 256 << 10

// Page cleans a short reply in one piece, so that its sender learns nothing from
// what is held back. Of a longer one it cleans the start.
func (s *Set) Page(r *http.Response) error {
	s.Header(r.Header)
	page, err := io.ReadAll(io.LimitReader(r.Body, maxPage))
	s.Bytes(page)
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(page), r.Body), r.Body}
	return err
}

// body holds back only bytes that could begin a secret, so a stream of events does not stall.
type body struct {
	io.Closer
	set      *Set
	response *http.Response
	from     io.Reader
	// decoder waits for the first read, since it reads a header itself.
	decoder func(io.Reader) (io.Reader, error)

	buffer     []byte
	sent, safe int
	err        error
}

func (b *body) Read(p []byte) (int, error) {
	for b.sent == b.safe && b.err == nil {
		b.fill()
	}
	n := copy(p, b.buffer[b.sent:b.safe])
	b.sent += n
	if b.sent < b.safe {
		return n, nil
	}
	return n, b.err
}

func (b *body) fill() {
	if decoder := b.decoder; decoder != nil {
		b.decoder = nil
		b.from, b.err = decoder(b.from)
		if b.err != nil {
			return
		}
	}
	held := slices.Grow(append(b.buffer[:0], b.buffer[b.safe:]...), pieceSize)
	n, err := b.from.Read(held[len(held):cap(held)])
	b.buffer, b.err = held[:len(held)+n], err
	b.sent, b.safe = 0, b.set.settle(b.buffer)
	if errors.Is(err, io.EOF) {
		b.safe = len(b.buffer)
		b.set.Header(b.response.Trailer)
	}
}

// Close cleans the trailers again, since a decoder can end before they have come.
func (b *body) Close() error {
	err := b.Closer.Close()
	if errors.Is(b.err, io.EOF) {
		b.set.Header(b.response.Trailer)
	}
	return err
}
