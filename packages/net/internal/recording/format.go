// Package recording writes a session's HTTP exchanges to a file, and answers from one.
//
// The file is JSON lines: a header, then events as they happened. The events of
// exchanges that overlapped are interleaved, and their id tells them apart. Of a
// request only the method, the URL without its query, and hashes are kept.
package recording

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
)

const (
	formatName    = "sharness.net.recording"
	formatVersion = 1
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// event has one of Request with Status and Header, Data, or End.
type event struct {
	ID      int64               `json:"id"`
	Request *key                `json:"request,omitzero"`
	Status  int                 `json:"status,omitzero"`
	Header  map[string][]string `json:"header,omitzero"`
	Data    []byte              `json:"data,omitzero"`
	End     *end                `json:"end,omitzero"`
}

// key is what must be equal for a recorded reply to answer a request.
type key struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Target is the hash of the path and query, which may hold a signature.
	Target string `json:"target"`
}

// end marks a whole reply.
type end struct {
	// Sent is the hash of the request's body.
	Sent    string              `json:"sent"`
	Trailer map[string][]string `json:"trailer,omitzero"`
}

func keyOf(r *http.Request) key {
	site := r.URL.Scheme + "://" + r.URL.Host
	target := strings.TrimPrefix(r.URL.RequestURI(), site)
	path, _, _ := strings.Cut(target, "?")
	return key{Method: r.Method, URL: site + secrets.Mask(strings.ToValidUTF8(path, "?")), Target: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(target)))}
}

// digest hashes a request's body while the transport reads it.
type digest struct {
	io.ReadCloser
	mu   sync.Mutex
	hash hash.Hash
}

func newDigest(body io.ReadCloser) *digest { return &digest{ReadCloser: body, hash: sha256.New()} }

func (d *digest) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hash.Write(p[:n])
	return n, err
}

func (d *digest) sum() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return fmt.Sprintf("sha256:%x", d.hash.Sum(nil))
}
