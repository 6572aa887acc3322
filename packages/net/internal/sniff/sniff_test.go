package sniff

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func hello(name string) []byte {
	ours, theirs := net.Pipe()
	defer ours.Close()
	go func() { _ = tls.Client(theirs, &tls.Config{ServerName: name}).Handshake() }()
	record := make([]byte, stream.MaxPeek)
	n, _ := ours.Read(record)
	return record[:n]
}

// inRecordsOfOneByte is how a hello would hide its name from a simpler reader.
func inRecordsOfOneByte(hello []byte) (records []byte) {
	for _, b := range hello[5:] {
		records = append(records, 22, 3, 1, 0, 1, b)
	}
	return records
}

func sending(data []byte) *stream.Conn {
	ours, theirs := net.Pipe()
	go func() {
		_, _ = theirs.Write(data)
		theirs.Close()
	}()
	return &stream.Conn{Conn: ours}
}

func TestServerName(t *testing.T) {
	for _, data := range [][]byte{hello("a.test"), inRecordsOfOneByte(hello("a.test"))} {
		if name, err := ServerName(sending(data)); name != "a.test" || err != nil || Protocol(data) != policy.OpTLS {
			t.Errorf("got %q, %v", name, err)
		}
		if name, err := ServerName(sending(data[:len(data)-1])); err == nil {
			t.Errorf("a hello that is cut short names %q", name)
		}
	}
}

func FuzzFirstBytes(f *testing.F) {
	f.Add(hello("a.test"))
	f.Add([]byte("GET / HTTP/1.1\r\n"))
	f.Add([]byte("\x16\x03\x01\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for n := range min(len(data), 100) {
			if early := Protocol(data[:n]); early != "" && early != Protocol(data) {
				t.Errorf("%d bytes are %s, and all are %s", n, early, Protocol(data))
			}
		}
		conn := sending(data)
		_, _ = ServerName(conn)
		if rest, _ := io.ReadAll(io.MultiReader(bytes.NewReader(conn.Held()), conn)); !bytes.Equal(rest, data) {
			t.Error("looking at the hello changed the stream")
		}
	})
}
