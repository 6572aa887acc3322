package sniff

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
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
		if name, err := ServerName(sending(data)); name != "a.test" || err != nil || Protocol(data) != netsite.OpTLS {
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
		if rest, _ := io.ReadAll(conn); !bytes.Equal(rest, data) {
			t.Error("looking at the hello changed the stream")
		}
	})
}

// FuzzServerName holds that the door reads only a name that the hello has, whole.
func FuzzServerName(f *testing.F) {
	f.Add(hello("a.test"))
	f.Add(inRecordsOfOneByte(hello("a.test"))[:600])
	f.Add(bytes.Replace(hello("a.test"), []byte("a.test"), []byte("a.tes."), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		conn := sending(data)
		defer conn.Close()
		if name, err := ServerName(conn); err == nil && name != "" && !bytes.Contains(handshakeBytes(data), append([]byte{0, byte(len(name) >> 8), byte(len(name))}, name...)) {
			t.Errorf("the hello has no host name %q", name)
		}
	})
}

// handshakeBytes joins the bodies of TLS records.
func handshakeBytes(records []byte) (joined []byte) {
	for len(records) > 5 {
		end := min(5+int(records[3])<<8+int(records[4]), len(records))
		joined, records = append(joined, records[5:end]...), records[end:]
	}
	return joined
}

// paddedHello returns a hello for a.test that takes size bytes in four records.
func paddedHello(size int) (records []byte) {
	counted := func(text string) string { return string([]byte{byte(len(text) >> 8), byte(len(text))}) + text }
	message := func(padding int) string {
		extensions := "\x00\x00" + counted(counted("\x00"+counted("a.test"))) + "\x00\x15" + counted(strings.Repeat("\x00", padding))
		return "\x01\x00" + counted("\x03\x03"+strings.Repeat("r", 32)+"\x00"+counted("\x13\x01")+"\x01\x00"+counted(extensions))
	}
	for piece := range slices.Chunk([]byte(message(size-4*5-len(message(0)))), 16<<10) {
		records = append(records, "\x16\x03\x01"+counted(string(piece))...)
	}
	return records
}

func TestAHelloHasUpTo64KiB(t *testing.T) {
	for size, want := range map[int]error{64 << 10: nil, 64<<10 + 1: stream.ErrTooLong} {
		data := paddedHello(size)
		conn := sending(data)
		if name, err := ServerName(conn); len(data) != size || !errors.Is(err, want) || err == nil && name != "a.test" {
			t.Errorf("%d bytes: got %q, %v", len(data), name, err)
		}
		conn.Close()
	}
}
