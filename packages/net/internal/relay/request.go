package relay

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// Request is the head of an HTTP/1 request. Its body is still unread.
type Request struct {
	Method string
	// Scheme and Authority are those of the request line, if it has them.
	Scheme, Authority string
	// Host is the header's value.
	Host string
	// Raw is the head as a proxy's client sent it.
	Raw []byte

	head    []byte // as the server will get it
	length  int64  // of the body, or -1 if it is chunked
	upgrade bool
}

// ErrMalformed is the fault of a message that cannot be passed on safely. It never
// quotes the message, which may hold a secret.
var ErrMalformed = errors.New("the request is malformed")

// ReadRequest reads the next head. It returns [io.EOF] if the client ends first.
// For a proxy, it takes out what is addressed to the proxy.
func ReadRequest(client *stream.Conn, proxy bool) (*Request, error) {
	head, err := peekHead(client)
	if err == nil && len(head) <= len("\r\n") { // some clients end a body with an empty line
		client.Discard(len(head))
		head, err = peekHead(client)
	}
	if err != nil {
		return nil, err
	}
	defer client.Discard(len(head))
	parsed, err := parse(head, http.ReadRequest)
	if err != nil || parsed.ProtoMajor != 1 || parsed.URL.Opaque != "" || parsed.URL.User != nil {
		return nil, ErrMalformed
	}
	r := &Request{Method: parsed.Method, Scheme: parsed.URL.Scheme, Authority: parsed.URL.Host, length: parsed.ContentLength}
	if r.Scheme != "" && r.Authority == "" {
		return nil, ErrMalformed
	}
	target := parsed.RequestURI
	if proxy && r.Scheme != "" {
		target, r.Raw = OriginForm(target), bytes.Clone(head)
	}
	r.head = append(make([]byte, 0, len(head)), r.Method+" "+target+" "+parsed.Proto+"\r\n"...)

	var lengths, encodings int
	_, fields, _ := bytes.Cut(head, []byte("\n"))
	r.head, err = appendFields(r.head, fields, func(name, value []byte) bool {
		switch {
		case is(name, "Host"): // net/http has refused a second one
			r.Host = string(value)
		case is(name, "Content-Length"):
			lengths++
		case is(name, "Transfer-Encoding"):
			encodings++
		case is(name, "Upgrade"):
			if carriesRequests(value) {
				return false
			}
			r.upgrade = true
		case is(name, "Proxy-Connection"), is(name, "Proxy-Authorization"):
			return !proxy
		}
		return true
	})
	if err == nil && (lengths+encodings > 1 || encodings == 1 && r.length >= 0) {
		err = fmt.Errorf("%w: the length of its body is ambiguous", ErrMalformed)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// OriginForm cuts the scheme and authority off a URL, and leaves the rest as it was sent.
func OriginForm(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	at := strings.IndexAny(rest, "/?")
	if at < 0 {
		return "/"
	}
	return "/" + strings.TrimPrefix(rest[at:], "/")
}

// carriesRequests reports whether an Upgrade header offers a protocol in which
// further requests could name another host. Without the offer, the server goes
// on in HTTP/1.1.
func carriesRequests(offers []byte) bool {
	for offer := range strings.SplitSeq(strings.ToLower(string(offers)), ",") {
		offer = strings.TrimSpace(offer)
		if strings.HasPrefix(offer, "h2") || strings.HasPrefix(offer, "http") || strings.HasPrefix(offer, "tls") {
			return true
		}
	}
	return false
}
