package sniff

import (
	"crypto/tls"
	"errors"
	"net"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// AccessDenied is the TLS record of a fatal access_denied alert.
const AccessDenied = "\x15\x03\x03\x00\x02\x02\x31"

// ServerName returns the SNI of the ClientHello that conn starts with, or "" if
// it has none. The hello stays unread.
func ServerName(conn *stream.Conn) (string, error) {
	conn.SetHeaderDeadline()
	defer conn.ClearDeadline()
	var hello *tls.ClientHelloInfo
	err := tls.Server(&peeker{Conn: conn, from: conn}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			hello = info
			return nil, errors.ErrUnsupported
		},
	}).Handshake()
	if hello == nil {
		return "", err
	}
	return hello.ServerName, nil
}

// peeker shows crypto/tls the client's bytes, and shows the client nothing.
type peeker struct {
	net.Conn
	from *stream.Conn
	seen int
}

func (p *peeker) Read(b []byte) (int, error) {
	held, err := p.from.Peek(p.seen)
	if err != nil {
		return 0, err
	}
	n := copy(b, held[p.seen:])
	p.seen += n
	return n, nil
}

func (*peeker) Write(b []byte) (int, error) { return len(b), nil }
