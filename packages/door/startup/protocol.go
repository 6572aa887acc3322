// Package startup is the protocol between the launcher and a node, both halves.
// The launcher holds a [Link]; the node calls [Join].
//
// A node is started with [Env] set to 1 and four descriptors:
//
//	0  JSON lines: a [Config], then answers to its questions. End of file means exit.
//	1  JSON lines: audit entries and questions for the person.
//	2  diagnostics
//	3  a SOCK_SEQPACKET socket. Each message is a JSON object and one socket to serve.
//	   The node calls another by sending {"to": ROLE} and one end of a socket pair.
//
// Launching needs Linux. Elsewhere the package builds, and its calls fail.
package startup

import (
	"bufio"
	"io"
	"net"
	"net/netip"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// protocolVersion is the version of the start-up protocol.
const protocolVersion = 1

// Env is the variable that is "1" in a node that a launcher started.
const Env = "SHARNESS_AI_STARTUP"

const (
	maxConfig = 2 * policy.MaxBytes
	maxReport = 128 << 10
)

// Config is the first line a node reads.
type Config struct {
	Protocol int          `json:"protocol"`
	Session  string       `json:"session"`
	Role     string       `json:"role"`
	Manifest policy.Hash  `json:"manifest"`
	Identity identity.PEM `json:"identity"`
	// Peers are the roles with an edge to this node. The launcher always has one.
	Peers  []string        `json:"peers"`
	Root   string          `json:"root,omitzero"`
	Policy wire.DoorPolicy `json:"policy"`
	// Calls are the roles that this node has an edge to.
	Calls []string `json:"calls,omitzero"`
	// Commands are the roles that this node may start a [Command] as.
	Commands []string `json:"commands,omitzero"`
	// StandIns has what the app holds in place of each secret that the rows name.
	StandIns map[string]string `json:"stand_ins,omitzero"`
	// Extra has every other key. The node must refuse one that it does not know.
	Extra Extra `json:",embed"`
}

// Socket is one socket for a node to serve. Exactly one of Listener, Packets, Conn
// and Mount is set.
type Socket struct {
	Face     policy.Face
	Listener net.Listener
	Packets  net.PacketConn
	Conn     net.Conn
	Mount    *Mount
	// Subject is whose rows decide a plain face, if not the app's.
	Subject string
	lease   net.Conn
}

// Close closes the socket.
func (s Socket) Close() error {
	switch {
	case s.Listener != nil:
		return s.Listener.Close()
	case s.Packets != nil:
		return s.Packets.Close()
	case s.Mount != nil:
		return s.Mount.Device.Close()
	}
	return s.Conn.Close()
}

// Redirected is a connection that the app made to one address, and that came to
// the node by another way. A [Socket.Listener] may return one.
type Redirected struct {
	net.Conn
	To netip.AddrPort
}

// LocalAddr returns the address that the app meant.
func (r Redirected) LocalAddr() net.Addr { return net.TCPAddrFromAddrPort(r.To) }

// offer is the message that comes with a socket.
type offer struct {
	Face policy.Face `json:"face"`
	Kind socketKind  `json:"kind"`
	// Subject is set for a socket that [Link.Lend] sends.
	Subject string `json:"subject,omitzero"`
	Mount   *Mount `json:"mount,omitzero"`
}

type socketKind string

const (
	kindListener   socketKind = "listener"
	kindDatagram   socketKind = "datagram"
	kindConnection socketKind = "connection"
	kindMount      socketKind = "mount"
	// kindArrivals replaces a TCP listener where the app has no network
	// namespace. Each message on it is an address, as text, and one connection.
	kindArrivals socketKind = "arrivals"
)

// report is a line from the node. One field is set.
type report struct {
	Audit *audit.Entry       `json:"audit,omitzero"`
	Ask   *approval.Question `json:"ask,omitzero"`
	// Withdraw is the ID of a question whose request has gone away.
	Withdraw *int64 `json:"withdraw,omitzero"`
}

// answer is a later line to the node.
type answer struct {
	ID    int64 `json:"id"`
	Allow bool  `json:"allow"`
}

func encodeLine[T Config | report | answer | Command | Exit](value T) ([]byte, error) {
	line, err := json.Marshal(&value)
	return append(line, '\n'), err
}

func scanLines(r io.Reader, most int) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, most)
	return lines
}
