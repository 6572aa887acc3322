package netdoor

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// readerConn is a client that sends what a reader holds.
type readerConn struct {
	net.Conn
	in io.Reader
}

func (c readerConn) Read(b []byte) (int, error)    { return c.in.Read(b) }
func (readerConn) SetReadDeadline(time.Time) error { return nil }

// passOn returns what a server gets of the first request, and what is left for the next.
func passOn(in io.Reader, proxy bool) (r *plainRequest, passed, rest string, err error) {
	client := &stream.Conn{Conn: readerConn{in: in}}
	if r, err = readRequest(client, proxy); err != nil {
		return nil, "", "", err
	}
	server := bytes.NewBuffer(bytes.Clone(r.head))
	err = r.writeBody(server)
	left, _ := io.ReadAll(client)
	return r, server.String(), string(left), err
}

const chunkedHead = "POST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n"

func TestMalformedChunksStopShort(t *testing.T) {
	const good = chunkedHead + "2\r\nhi\r\n"
	_, got, rest, err := passOn(strings.NewReader(good+"0\r\nHost: b.test\r\n\r\nnext"), false)
	if err != nil || got != good+"0\r\n\r\n" || rest != "next" {
		t.Fatalf("got %q and then %q, %v", got, rest, err)
	}
	for _, bad := range []string{
		"2\nhi\r\n", "2;a\nb\r\nhi\r\n", "2;a\rb\r\nhi\r\n", "2\r\nhi!\r\n", "2\r\nhi\n", "0x2\r\nhi\r\n", "+2\r\nhi\r\n", " 2\r\nhi\r\n",
		"\r\n", "10000000000000002\r\nhi\r\n", "0\r\nGET / HTTP/1.1\r\n",
	} {
		if _, got, _, err := passOn(strings.NewReader(good+bad+"0\r\n\r\n"), false); err == nil || strings.HasSuffix(got, "\r\n\r\n") {
			t.Errorf("with %q: got %q, %v", bad, got, err)
		}
	}
}

// FuzzPlainRequest holds that a server finds in what was passed on the host that the
// door checked and exactly one request, however the bytes arrive.
func FuzzPlainRequest(f *testing.F) {
	f.Add("GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", false)
	f.Add("\nPOST /a HTTP/1.1\nhost:a.test \nContent-Length: 3\n\nabcnext", false)
	f.Add("PUT http://a.test?q HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: Chunked\r\nUpgrade: h2c\r\n\r\n0\r\n\r\n", true)
	f.Add(chunkedHead+"2;a=b\r\nhi\r\nA\r\n0123456789\r\n00\r\nSum: 1\r\n\r\nnext", false)
	f.Add(chunkedHead+"5\r\n0\r\n\r\n\r\n0\r\n\r\n", false)
	f.Fuzz(func(t *testing.T, sent string, proxy bool) {
		r, passed, rest, err := passOn(strings.NewReader(sent), proxy)
		if err != nil || r.Method == http.MethodConnect {
			return
		}
		if _, _, slowly, err := passOn(iotest.OneByteReader(strings.NewReader(sent)), proxy); err != nil || slowly != rest {
			t.Errorf("byte by byte %q is left, %v; at once %q", slowly, err, rest)
		}
		in := bufio.NewReader(strings.NewReader(passed))
		got, err := http.ReadRequest(in)
		if err == nil {
			_, err = io.Copy(io.Discard, got.Body)
		}
		if extra, _ := io.ReadAll(in); err != nil || len(extra) > 0 || got.ContentLength != r.ContentLength || got.Host != r.hostField && got.Host != r.URL.Host {
			t.Errorf("%q was read as %+v: %v", passed, got, err)
		}
		if lines := bytes.Count(r.head, []byte("\r\n")); lines != bytes.Count(r.head, []byte("\r")) || lines != bytes.Count(r.head, []byte("\n")) {
			t.Errorf("%q has a bare CR or LF", r.head)
		}
	})
}
