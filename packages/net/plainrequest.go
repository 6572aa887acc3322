package netdoor

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/net/internal/sniff"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// errMalformed never quotes the request, which may hold a secret.
var errMalformed = errors.New("the request is malformed")

// plainRequest is an HTTP/1 request that the door checks and passes on with its
// head's fields in the client's own case and order. Its body is still unread.
type plainRequest struct {
	*http.Request
	// hostField is the Host header, which net/http ignores if the URL has a host.
	hostField string
	// received is the head as the client sent it, and head as the server will get it.
	received, head []byte
	upgrade        bool

	client *stream.Conn
	reader *bufio.Reader // of the body
}

// readRequest reads the next head. It returns [io.EOF] if the client ends first.
// For a proxy, it takes out what is addressed to the proxy.
func readRequest(client *stream.Conn, proxy bool) (*plainRequest, error) {
	head, err := readHead(client)
	if err == nil && len(head) <= len("\r\n") { // some clients end a body with an empty line
		head, err = readHead(client)
	}
	if err != nil {
		return nil, err
	}
	r := &plainRequest{received: head, client: client, reader: bufio.NewReader(io.MultiReader(bytes.NewReader(head), client))}
	r.Request, err = http.ReadRequest(r.reader)
	if err != nil || r.ProtoMajor != 1 || r.URL.Opaque != "" || r.URL.User != nil || r.URL.Scheme != "" && r.URL.Host == "" {
		return nil, errMalformed
	}
	return r, r.rewriteHead(proxy)
}

// readHead returns the lines up to and including the first empty one, within
// [stream.MaxPeek] bytes and, once they have begun, [stream.HeaderTimeout].
func readHead(client *stream.Conn) ([]byte, error) {
	held, err := client.Peek(0)
	if err != nil {
		return nil, err
	}
	client.SetHeaderDeadline()
	defer client.ClearDeadline()
	for start := 0; err == nil; {
		switch length := bytes.IndexByte(held[start:], '\n'); {
		case length < 0:
			held, err = client.Peek(len(held))
		case length == 0, length == 1 && held[start] == '\r':
			client.Discard(start + length + 1)
			return held[:start+length+1], nil
		default:
			start += length + 1
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return nil, err
}

// rewriteHead ends each line with CRLF. It refuses what net/http would repair and
// another server might not: a folded line, a space before the colon, two lengths.
func (r *plainRequest) rewriteHead(proxy bool) error {
	target := r.RequestURI
	if proxy && r.URL.IsAbs() {
		target = originForm(target)
	}
	r.head = []byte(r.Method + " " + target + " " + r.Proto + "\r\n")
	lengths, encodings := 0, 0
	lines := strings.Split(string(r.received), "\n")
	for _, line := range lines[1 : len(lines)-2] {
		line = strings.TrimSuffix(line, "\r")
		name, value, ok := strings.Cut(line, ":")
		if !ok || !sniff.IsToken([]byte(name)) || strings.ContainsAny(value, "\r\x00") {
			return fmt.Errorf("%w in a header line", errMalformed)
		}
		switch strings.ToLower(name) {
		case "host": // net/http has refused a second one
			r.hostField = strings.Trim(value, " \t")
		case "content-length":
			lengths++
		case "transfer-encoding":
			encodings++
		case "upgrade":
			if carriesRequests(value) {
				continue
			}
			r.upgrade = true
		case "proxy-connection", "proxy-authorization":
			if proxy {
				continue
			}
		}
		r.head = append(r.head, line+"\r\n"...)
	}
	if lengths+encodings > 1 || encodings == 1 && r.ContentLength >= 0 {
		return fmt.Errorf("%w: the length of its body is ambiguous", errMalformed)
	}
	r.head = append(r.head, "\r\n"...)
	return nil
}

// writeBody frames a chunked body anew, so that the server finds its end where
// net/http did. A body that is malformed never gets its last chunk.
func (r *plainRequest) writeBody(server io.Writer) error {
	defer func() {
		next, _ := r.reader.Peek(r.reader.Buffered())
		r.client.Unread(next)
	}()
	if r.ContentLength >= 0 {
		_, err := io.Copy(server, r.Body)
		return err
	}
	_, err := io.Copy(httputil.NewChunkedWriter(server), r.Body)
	if _, broken := errors.AsType[net.Error](err); broken || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w in a chunk", errMalformed)
	}
	end := bytes.NewBufferString("0\r\n")
	_ = r.Trailer.WriteSubset(end, map[string]bool{"Host": true}) // a buffer cannot fail
	end.WriteString("\r\n")
	_, err = end.WriteTo(server)
	return err
}

// originForm cuts the scheme and authority off a URL, and leaves the rest as it was sent.
func originForm(url string) string {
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
func carriesRequests(offers string) bool {
	for offer := range strings.SplitSeq(strings.ToLower(offers), ",") {
		offer = strings.TrimSpace(offer)
		if strings.HasPrefix(offer, "h2") || strings.HasPrefix(offer, "http") || strings.HasPrefix(offer, "tls") {
			return true
		}
	}
	return false
}
