package relay

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// FuzzReadRequest holds that a server reads from the forwarded head what the door read.
func FuzzReadRequest(f *testing.F) {
	f.Add("GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", false)
	f.Add("\nPOST /a HTTP/1.1\nhost:a.test \nContent-Length: 3\n\nabc", false)
	f.Add("PUT http://a.test?q HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: Chunked\r\nUpgrade: h2c\r\n\r\n", true)
	f.Fuzz(func(t *testing.T, text string, proxy bool) {
		ours, theirs := net.Pipe()
		defer ours.Close()
		go func() {
			_, _ = theirs.Write([]byte(text))
			theirs.Close()
		}()
		r, err := ReadRequest(&stream.Conn{Conn: ours}, proxy)
		if err != nil || r.Method == http.MethodConnect {
			return
		}
		in := bufio.NewReader(bytes.NewReader(r.head))
		got, err := http.ReadRequest(in)
		if err != nil || in.Buffered() > 0 || got.ContentLength != r.length || got.Host != r.Host && got.Host != r.Authority {
			t.Errorf("%q was read as %+v: %v", r.head, got, err)
		}
		if lines := bytes.Count(r.head, []byte("\r\n")); lines != bytes.Count(r.head, []byte("\r")) || lines != bytes.Count(r.head, []byte("\n")) {
			t.Errorf("%q has a bare CR or LF", r.head)
		}
	})
}
