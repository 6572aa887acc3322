package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

func loopback(port string) *unix.SockaddrInet4 {
	return &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: number(port)}
}

func expect(r io.Reader, want string) error {
	if got, err := io.ReadAll(r); err != nil || string(got) != want {
		return errors.Join(err, fmt.Errorf("got %q, want %q", got, want))
	}
	return nil
}

func serveAndCall(a []string) error {
	l, err := net.Listen(a[0], a[1])
	if err != nil {
		return err
	}
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			fmt.Fprint(conn, "served")
			conn.Close()
		}
	}()
	conn, err := net.Dial(a[0], l.Addr().String())
	if err != nil {
		return err
	}
	return expect(conn, "served")
}

// sendDatagram sends by sendmsg, whose address no filter can see, from a socket
// made in each way. One that is sent is an error only if the test receives it.
func sendDatagram(a []string) error {
	var to unix.Sockaddr = &unix.SockaddrUnix{Name: a[1]}
	family := unix.AF_UNIX
	if a[0] == "udp" {
		to, family = loopback(a[1]), unix.AF_INET
	}
	for _, kind := range []int{unix.SOCK_DGRAM, unix.SOCK_RAW} {
		alone, _ := unix.Socket(family, kind, 0)
		pair, _ := unix.Socketpair(family, kind, 0)
		for _, fd := range []int{alone, pair[0]} {
			_ = unix.Sendmsg(fd, []byte(a[2]), nil, to, unix.MSG_DONTWAIT)
			_ = unix.Sendto(fd, []byte(a[2]), unix.MSG_DONTWAIT, to)
		}
	}
	return nil
}

func fastOpen(a []string) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	return errors.Join(err, unix.Sendto(fd, []byte("x"), unix.MSG_FASTOPEN, loopback(a[0])))
}

// rebind finds a free port as programs do, by binding it and closing it again.
func rebind([]string) error {
	var at unix.Sockaddr = loopback("0")
	for range 3 {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err = errors.Join(err, unix.Bind(fd, at)); err != nil {
			return err
		}
		at, _ = unix.Getsockname(fd)
		unix.Close(fd)
	}
	return nil
}

var reusing = net.ListenConfig{Control: func(_, _ string, c syscall.RawConn) error {
	return c.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
}}

func sharePort(a []string) error { return only(reusing.Listen(context.Background(), "tcp", a[0])) }

// stall makes a call while another, to a server whose backlog is full, never returns.
func stall([]string) error {
	at := &unix.SockaddrUnix{Name: "full.sock"}
	server, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err = errors.Join(err, unix.Bind(server, at), unix.Listen(server, 0)); err != nil {
		return err
	}
	calling := make(chan error)
	go func() {
		for {
			fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			calling <- err
			_ = unix.Connect(fd, at) // the first fills the backlog
		}
	}()
	err = errors.Join(<-calling, <-calling)
	for range 20 {
		err = errors.Join(err, serveAndCall([]string{"tcp", "127.0.0.1:0"}))
	}
	return err
}

// callDoor wants to be told the address that it called.
func callDoor(a []string) error {
	conn, err := net.Dial("tcp", a[0])
	if err != nil {
		return err
	}
	return expect(conn, a[0])
}

// askResolver does as musl does, and wants its own question back from the server's address.
func askResolver([]string) error {
	server := loopback("53")
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err = errors.Join(err, unix.Bind(fd, &unix.SockaddrInet4{}), unix.SetsockoptInt(fd, unix.SOL_IP, unix.IP_RECVERR, 1)); err != nil {
		return err
	}
	answer := make([]byte, 64)
	for _, receive := range []func() (int, unix.Sockaddr, error){
		func() (int, unix.Sockaddr, error) { return unix.Recvfrom(fd, answer, 0) },
		func() (int, unix.Sockaddr, error) {
			n, _, _, from, err := unix.Recvmsg(fd, answer, nil, 0)
			return n, from, err
		},
	} {
		if err := unix.Sendto(fd, []byte("question"), 0, server); err != nil {
			return err
		}
		n, from, err := receive()
		if from, ok := from.(*unix.SockaddrInet4); err != nil || !ok || from.Addr != server.Addr || from.Port != 53 || string(answer[:n]) != "question" {
			return errors.Join(err, fmt.Errorf("got %q from %v", answer, from))
		}
	}
	return nil
}
