// Package wire carries messages and descriptors between a sandbox's owner and
// the processes that build it. Both ends are the same binary, so the format is
// private. It is gob, since JSON cannot carry arguments and file names that are not UTF-8.
package wire

import (
	"bytes"
	"encoding/gob"
	"errors"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Kind says what a message means.
type Kind uint8

// From the owner.
const (
	Mapped   Kind = iota // the user namespace has its ids
	Outline              // Spec, with only what the host may refuse and the helper needs
	Build                // Spec, with its cgroups' descriptors
	Publish              // a listener of the host, to be relayed to the port Number
	Start                // Files for the session folder
	Signal               // Number, for the command
	Continue             // resume after Stopped
	Overlay              // to the overlay holder: Text is a folder to cover, and Files names its "upper" and "work" folders
	View                 // to the overlay holder, Text asks for a folder's view; to a sandbox, one of its Views
)

// From the sandbox.
const (
	Listener Kind = iota + 16 // one for each of the spec's listeners, in order
	Ready                     // the host has allowed what the outline asks for
	Built                     // with the terminal's master, if there is one
	Started
	Notify // from the exec helper, with its seccomp listener
	Stopped
	Exited // Number is the wait status
	Failed // Text says why, and Number which of the known failures it is
	Device // one for each of the spec's served mounts, in order
	NotRun // Number is the errno of the command's exec
)

// Message is one message in either direction.
type Message struct {
	Kind   Kind
	Number int
	Text   string
	Spec   *spec.Spec
	Files  map[string][]byte
	// Attempts come with Exited, from a sandbox that observes.
	Attempts []attempt.Attempt
	// PrivateWrites come with Exited: what was written in the spec's private folders.
	PrivateWrites []string
	// Count is how many descriptors came with the message.
	Count int
}

// maxDescriptors is the most that one message carries.
const maxDescriptors = 16

// Conn is one end of a socket pair. Any goroutine may send; one receives.
type Conn struct {
	socket *net.UnixConn

	decoder  *gob.Decoder
	received []int // descriptors whose messages have not been decoded yet

	sending sync.Mutex // guards the rest
	encoder *gob.Encoder
	encoded bytes.Buffer
}

// Pair returns a connection, and its other end for a child process.
func Pair() (*Conn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	c, err := Open(fds[0])
	if err != nil {
		unix.Close(fds[1])
		return nil, nil, err
	}
	return c, os.NewFile(uintptr(fds[1]), "control"), nil
}

// Open takes over a descriptor made by [Pair].
func Open(fd int) (*Conn, error) {
	file := os.NewFile(uintptr(fd), "control")
	defer file.Close()
	socket, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unixSocket, ok := socket.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("the control socket is not a Unix socket"), socket.Close())
	}
	c := &Conn{socket: unixSocket}
	c.encoder, c.decoder = gob.NewEncoder(&c.encoded), gob.NewDecoder(reader{c})
	return c, nil
}

// Send sends a message with copies of some descriptors.
func (c *Conn) Send(m Message, fds ...int) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	defer c.encoded.Reset()
	m.Count = len(fds)
	if err := c.encoder.Encode(m); err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	n, _, err := c.socket.WriteMsgUnix(c.encoded.Bytes(), rights, nil)
	if err == nil && n < c.encoded.Len() {
		_, err = c.socket.Write(c.encoded.Bytes()[n:])
	}
	return err
}

// Receive returns the next message and its descriptors, or [io.EOF].
func (c *Conn) Receive() (Message, []int, error) {
	var m Message
	if err := c.decoder.Decode(&m); err != nil {
		return m, nil, err
	}
	if m.Count > len(c.received) {
		return m, nil, errors.New("descriptors were lost; too many files are open")
	}
	fds := c.received[:m.Count:m.Count]
	c.received = c.received[m.Count:]
	return m, fds, nil
}

// PeerGone reports whether the other end has been closed.
func (c *Conn) PeerGone() (gone bool) {
	raw, _ := c.socket.SyscallConn() // fails only for a nil socket
	_ = raw.Control(func(fd uintptr) {
		peer := []unix.PollFd{{Fd: int32(fd)}}
		_, _ = unix.Poll(peer, 0)
		gone = peer[0].Revents&unix.POLLHUP != 0
	})
	return gone
}

// Close ends the connection, and with it a Receive that is waiting.
func (c *Conn) Close() error { return c.socket.Close() }

// reader keeps the descriptors that arrive with the bytes it reads.
type reader struct{ c *Conn }

func (r reader) Read(p []byte) (int, error) {
	control := make([]byte, unix.CmsgSpace(4*maxDescriptors))
	n, controlLen, _, _, err := r.c.socket.ReadMsgUnix(p, control)
	if err != nil {
		return 0, errors.Unwrap(err) // gob compares with io.EOF, which net has wrapped
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m) // nothing else is ever sent
		r.c.received = append(r.c.received, fds...)
	}
	return n, err
}

// CloseAll closes descriptors.
func CloseAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}
