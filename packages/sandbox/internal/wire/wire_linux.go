// Package wire carries messages and descriptors between a sandbox's owner and
// the processes that build it. Both ends are the same binary, so the format is
// private. It is gob because arguments and file names need not be UTF-8.
package wire

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// Kind says what a message means.
type Kind uint8

// From the owner.
const (
	Mapped   Kind = iota // the user namespace has its ids
	Build                // Spec, with its cgroups' descriptors
	Publish              // a listener of the host, to be relayed to the port Number
	Start                // Files for the session folder
	Signal               // Number, for the command
	Continue             // resume after Stopped
)

// From the sandbox.
const (
	Listener Kind = iota + 16 // one for each of the spec's listeners, in order
	Built                     // with the terminal's master, if there is one
	Started
	Stopped
	Exited       // Number is the wait status
	Failed       // Text says why
	NoNamespaces // Text says which operation the host refused
	NotRun       // Number is the errno of the command's exec
)

// Message is one message in either direction.
type Message struct {
	Kind   Kind
	Number int
	Text   string
	Spec   *spec.Spec
	Files  map[string][]byte
	// Count is how many descriptors came with the message.
	Count int
}

// Conn is one end of a socket pair. Any goroutine may send; one receives.
type Conn struct {
	file *os.File
	raw  syscall.RawConn

	dec      *gob.Decoder
	received []int

	mu      sync.Mutex // guards enc and pending
	enc     *gob.Encoder
	pending bytes.Buffer
}

// Pair returns a connection, and its other end for a child process.
func Pair() (*Conn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return Open(fds[0]), os.NewFile(uintptr(fds[1]), "control"), nil
}

// Open takes over a descriptor made by [Pair].
func Open(fd int) *Conn {
	c := &Conn{file: os.NewFile(uintptr(fd), "control")}
	c.raw, _ = c.file.SyscallConn() // fails only for a nil file
	c.enc, c.dec = gob.NewEncoder(&c.pending), gob.NewDecoder(reader{c})
	return c
}

// Send sends a message with copies of some descriptors.
func (c *Conn) Send(m Message, fds ...int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.pending.Reset()
	m.Count = len(fds)
	if err := c.enc.Encode(m); err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	return c.use(func(fd int) error {
		n, err := unix.SendmsgN(fd, c.pending.Bytes(), rights, nil, unix.MSG_NOSIGNAL)
		for ; err == nil && n < c.pending.Len(); n, err = unix.SendmsgN(fd, c.pending.Bytes(), nil, nil, unix.MSG_NOSIGNAL) {
			c.pending.Next(n)
			rights = nil
		}
		return err
	})
}

// Receive returns the next message and its descriptors, or [io.EOF].
func (c *Conn) Receive() (Message, []int, error) {
	var m Message
	if err := c.dec.Decode(&m); err != nil {
		return m, nil, err
	}
	if m.Count > len(c.received) {
		return m, nil, errors.New("descriptors were lost; too many files are open")
	}
	fds := c.received[:m.Count:m.Count]
	c.received = c.received[m.Count:]
	return m, fds, nil
}

// Close ends the connection, and with it a Receive that is waiting.
func (c *Conn) Close() error {
	_ = c.use(func(fd int) error { return unix.Shutdown(fd, unix.SHUT_RDWR) })
	return c.file.Close()
}

func (c *Conn) use(call func(fd int) error) (err error) {
	closed := c.raw.Control(func(fd uintptr) {
		for err = call(int(fd)); errors.Is(err, unix.EINTR); {
			err = call(int(fd))
		}
	})
	if closed != nil {
		return closed
	}
	return err
}

// reader keeps the descriptors that arrive with the bytes it reads.
type reader struct{ c *Conn }

func (r reader) Read(p []byte) (int, error) {
	var n, controlLen int
	control := make([]byte, unix.CmsgSpace(4*16))
	err := r.c.use(func(fd int) (err error) {
		n, controlLen, _, _, err = unix.Recvmsg(fd, p, control, unix.MSG_CMSG_CLOEXEC)
		return err
	})
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, io.EOF
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m) // nothing else is ever sent
		r.c.received = append(r.c.received, fds...)
	}
	return n, err
}
