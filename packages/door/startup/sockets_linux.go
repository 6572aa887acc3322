package startup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// openFiles leaves the node's ends blocking, as a program in any language expects.
func openFiles() (ours, theirs Files, err error) {
	if theirs.Stdin, ours.Stdin, err = pipe(1); err == nil {
		if ours.Stdout, theirs.Stdout, err = pipe(0); err == nil {
			ours.Sockets, theirs.Sockets, err = socketPair(unix.SOCK_SEQPACKET)
		}
	}
	if err != nil {
		return Files{}, Files{}, errors.Join(err, ours.Close(), theirs.Close())
	}
	return ours, theirs, nil
}

// pipe makes one end, 0 for reading or 1 for writing, interruptible by Close.
func pipe(polled int) (r, w *os.File, err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	err = unix.SetNonblock(fds[polled], true)
	return os.NewFile(uintptr(fds[0]), "|0"), os.NewFile(uintptr(fds[1]), "|1"), err
}

func streamPair() (a, b *os.File, err error) { return socketPair(unix.SOCK_STREAM) }

func socketPair(kind int) (a, b *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}

// control calls f with the file's descriptor, whose blocking mode stays as it is.
func control(file *os.File, f func(fd int) error) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var inner error
	err = raw.Control(func(fd uintptr) { inner = f(int(fd)) })
	return errors.Join(err, inner)
}

func send(channel *os.File, o offer, socket *os.File) error {
	return control(socket, func(fd int) error {
		var err error
		if o.Kind == "" {
			if o.Kind, err = kindOf(fd); err != nil {
				return err
			}
		}
		message, err := json.Marshal(o)
		if err != nil {
			return err
		}
		return control(channel, func(to int) error {
			return unix.Sendmsg(to, message, unix.UnixRights(fd), nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
		})
	})
}

func kindOf(fd int) (socketKind, error) {
	if kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); err != nil || kind == unix.SOCK_DGRAM {
		return kindDatagram, err
	} else if kind == unix.SOCK_SEQPACKET {
		return kindArrivals, nil
	}
	if listening, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); err != nil || listening != 0 {
		return kindListener, err
	}
	return kindConnection, nil
}

var errNoSocket = errors.New("a message from the launcher did not carry one socket")

// receiveRights returns a message of up to size bytes that carries count descriptors. If it carries
// another number, the error is errNoSocket. It is io.EOF when the other end has closed the channel.
func receiveRights(channel *net.UnixConn, size, count int) (_ []byte, fds []int, _ error) {
	message, rights := make([]byte, size), make([]byte, unix.CmsgSpace(4*count))
	n, rightsLen, _, _, err := channel.ReadMsgUnix(message, rights)
	if err != nil {
		return nil, nil, err
	}
	if headers, _ := unix.ParseSocketControlMessage(rights[:rightsLen]); len(headers) == 1 {
		fds, _ = unix.ParseUnixRights(&headers[0])
	}
	if n > 0 && len(fds) == count {
		return message[:n], fds, nil
	}
	for _, fd := range fds {
		unix.Close(fd)
	}
	if n == 0 {
		return nil, nil, io.EOF
	}
	return nil, nil, errNoSocket
}

func receiveFile(channel *net.UnixConn) ([]byte, *os.File, error) {
	message, fds, err := receiveRights(channel, maxOffer, 1)
	if err != nil {
		return nil, nil, err
	}
	return message, os.NewFile(uintptr(fds[0]), "socket"), nil
}

func receive(channel *net.UnixConn) (Socket, error) {
	message, file, err := receiveFile(channel)
	if err != nil {
		return Socket{}, err
	}
	defer file.Close()
	var o offer
	if err := json.Unmarshal(message, &o); err != nil {
		return Socket{}, err
	}
	return o.open(file)
}

// Open returns a copy of a socket that [Link.Give] would take, for a launcher that serves it itself.
func Open(face policy.Face, socket *os.File) (Socket, error) {
	o := offer{Face: face}
	err := control(socket, func(fd int) (err error) {
		o.Kind, err = kindOf(fd)
		return err
	})
	if err != nil {
		return Socket{}, err
	}
	return o.open(socket)
}

func (o offer) open(file *os.File) (s Socket, err error) {
	s = Socket{Face: o.Face, Subject: o.Subject}
	switch o.Kind {
	case kindListener:
		s.Listener, err = net.FileListener(file)
	case kindArrivals:
		s.Listener, err = fileArrivals(file)
	case kindDatagram:
		s.Packets, err = net.FilePacketConn(file)
	case kindMount:
		s.Mount = cmp.Or(o.Mount, new(Mount))
		err = control(file, func(fd int) error {
			fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
			s.Mount.Device = os.NewFile(uintptr(fd), "fuse")
			return err
		})
	case kindConnection:
		s.Conn, err = net.FileConn(file)
	default:
		err = fmt.Errorf("the launcher sent a socket of the unknown kind %q", o.Kind)
	}
	return s, err
}
