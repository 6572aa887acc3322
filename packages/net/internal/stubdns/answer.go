// Package stubdns answers the app's DNS questions from the rows alone. It never
// forwards one, so a question carries nothing out of the sandbox.
package stubdns

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

const (
	maxQuery    = 4096
	ttlSeconds  = 60
	idleTimeout = 30 * time.Second
)

// Server answers from a book.
type Server struct {
	Addresses *AddressTable
	// Refused hears of each question for a name that no row covers. The name is
	// as the app sent it.
	Refused func(name string, forAddress bool)
}

// ServePackets answers datagrams until reading fails.
func (s Server) ServePackets(conn net.PacketConn) error {
	query := make([]byte, maxQuery)
	for {
		n, from, err := conn.ReadFrom(query)
		if err != nil {
			return err
		}
		if reply := s.answer(query[:n]); reply != nil {
			_, _ = conn.WriteTo(reply, from) // the asker may be gone
		}
	}
}

// ServeStream answers over TCP until the client ends, idles or sends nonsense.
func (s Server) ServeStream(conn net.Conn) {
	query := make([]byte, maxQuery)
	for conn.SetDeadline(time.Now().Add(idleTimeout)) == nil {
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil || size > maxQuery {
			return
		}
		if _, err := io.ReadFull(conn, query[:size]); err != nil {
			return
		}
		reply := s.answer(query[:size])
		if reply == nil {
			return
		}
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)); err != nil {
			return
		}
	}
}

// answer returns nil for a message that is no query.
func (s Server) answer(query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	reply := dnsmessage.Message{Header: dnsmessage.Header{
		ID: header.ID, OpCode: header.OpCode, RecursionDesired: header.RecursionDesired,
		Response: true, Authoritative: true, RecursionAvailable: true,
	}}
	switch questions, err := parser.AllQuestions(); {
	case header.OpCode != 0:
		reply.RCode = dnsmessage.RCodeNotImplemented
	case err != nil || len(questions) != 1:
		reply.RCode = dnsmessage.RCodeFormatError
	default:
		reply.Questions = questions
		reply.Answers, reply.RCode = s.lookup(questions[0])
	}
	packed, err := reply.AppendPack(nil)
	if err != nil {
		return nil
	}
	return packed
}

func (s Server) lookup(q dnsmessage.Question) ([]dnsmessage.Resource, dnsmessage.RCode) {
	name := strings.TrimSuffix(q.Name.String(), ".")
	host, _ := sitetable.ParseHost(name)
	addr, ok := s.Addresses.Address(host)
	if !ok || !s.Addresses.table.Covers(host) {
		s.Refused(name, q.Type == dnsmessage.TypeA || q.Type == dnsmessage.TypeAAAA)
	}
	if !ok {
		return nil, dnsmessage.RCodeNameError
	}
	if q.Type != dnsmessage.TypeA || q.Class != dnsmessage.ClassINET {
		return nil, dnsmessage.RCodeSuccess
	}
	return []dnsmessage.Resource{{
		Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: ttlSeconds},
		Body:   &dnsmessage.AResource{A: addr.As4()},
	}}, dnsmessage.RCodeSuccess
}
