package relay

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http/httputil"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// tape is a connection that reads from one place and writes to another.
type tape struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func (t *tape) Read(b []byte) (int, error)    { return t.in.Read(b) }
func (t *tape) Write(b []byte) (int, error)   { return t.out.Write(b) }
func (*tape) SetReadDeadline(time.Time) error { return nil }

func passOn(in io.Reader) (string, error) {
	t := &tape{in: in}
	conn := &stream.Conn{Conn: t}
	defer conn.Release()
	err := copyChunked(conn, conn)
	return t.out.String(), err
}

func TestMalformedChunksStopShort(t *testing.T) {
	const good = "2\r\nhi\r\n"
	if got, err := passOn(strings.NewReader(good + "0\r\n\r\nnext")); err != nil || got != good+"0\r\n\r\n" {
		t.Fatalf("got %q, %v", got, err)
	}
	for _, bad := range []string{
		"2\nhi\r\n", "2;a\nb\r\nhi\r\n", "2;a\rb\r\nhi\r\n", "2\r\nhi!\r\n", "2\r\nhi\n", "0x2\r\nhi\r\n", "+2\r\nhi\r\n", " 2\r\nhi\r\n",
		"\r\n", "10000000000000002\r\nhi\r\n", "0\r\nGET / HTTP/1.1\r\n",
	} {
		if got, err := passOn(strings.NewReader(good + bad + "0\r\n\r\n")); err == nil || strings.HasSuffix(got, "\r\n\r\n") {
			t.Errorf("with %q: got %q, %v", bad, got, err)
		}
	}
}

// FuzzChunked holds that net/http finds in what was passed on the body that was
// sent, and the same end, however the bytes arrive.
func FuzzChunked(f *testing.F) {
	f.Add("2;a=b\r\nhi\r\nA\r\n0123456789\r\n00\r\nSum: 1\r\n\r\nnext")
	f.Add("5\r\n0\r\n\r\n\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, sent string) {
		passed, err := passOn(strings.NewReader(sent))
		if err != nil {
			return
		}
		if slowly, err := passOn(iotest.OneByteReader(strings.NewReader(sent))); err != nil || slowly != passed {
			t.Errorf("byte by byte it is %q, %v; at once %q", slowly, err, passed)
		}
		want, err := io.ReadAll(httputil.NewChunkedReader(strings.NewReader(sent)))
		if err != nil {
			return // net/http has limits of its own
		}
		rest := bufio.NewReader(strings.NewReader(passed))
		got, err := io.ReadAll(httputil.NewChunkedReader(rest))
		trailers, _ := io.ReadAll(rest)
		if end := strings.Index("\r\n"+string(trailers), "\r\n\r\n"); err != nil || !bytes.Equal(got, want) || end != len(trailers)-2 {
			t.Errorf("%q has the body %q and then %q, %v", passed, got, trailers, err)
		}
	})
}
