// Package wire carries messages and descriptors between a sandbox's owner and
// the processes that build it. Both ends are the same binary, so the format is
// private.
package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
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
	Keep                 // Text is a folder to cover with a view, and Files names its "upper" and "work" folders
	View                 // to the keeper, Text asks for a folder's view; to a sandbox, one of its Views
)

// From the sandbox.
const (
	Listener Kind = iota + 16 // one for each of the spec's listeners, in order
	Built                     // with the terminal's master, if there is one
	Started
	Notify // from the limiter, with its seccomp listener
	Stopped
	Exited       // Number is the wait status
	Failed       // Text says why
	NoNamespaces // Text says which operation the host refused
	NoFUSE       // Text says why a served mount could not be made
	Device       // one for each of the spec's served mounts, in order
	HomeInUse    // a sandbox of the other mode has the private home
	NotRun       // Number is the errno of the command's exec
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
	// Strays come with Exited: what was written in the spec's private folders.
	Strays []string
	// Count is how many descriptors came with the message.
	Count int
}

// lengthBytes is the size of the length that precedes a message.
const lengthBytes = 4

// Conn is one end of a socket pair. Any goroutine may send; one receives.
type Conn struct {
	file *os.File
	raw  syscall.RawConn

	received []int

	sending sync.Mutex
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
	return c
}

// Send sends a message with copies of some descriptors.
func (c *Conn) Send(m Message, fds ...int) error {
	m.Count = len(fds)
	data := encode(make([]byte, lengthBytes, 512), reflect.ValueOf(&m).Elem())
	binary.NativeEndian.PutUint32(data, uint32(len(data)-lengthBytes))
	c.sending.Lock()
	defer c.sending.Unlock()
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	return c.use(func(fd int) error {
		for len(data) > 0 {
			n, err := unix.SendmsgN(fd, data, rights, nil, unix.MSG_NOSIGNAL)
			if err != nil {
				return err
			}
			data, rights = data[n:], nil
		}
		return nil
	})
}

// Receive returns the next message and its descriptors, or [io.EOF].
func (c *Conn) Receive() (Message, []int, error) {
	var m Message
	var length [lengthBytes]byte
	if _, err := io.ReadFull(reader{c}, length[:]); err != nil {
		return m, nil, err
	}
	d := decoder{data: make([]byte, binary.NativeEndian.Uint32(length[:]))}
	if _, err := io.ReadFull(reader{c}, d.data); err != nil {
		return m, nil, err
	}
	if d.decode(reflect.ValueOf(&m).Elem()); d.err != nil {
		return m, nil, d.err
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
