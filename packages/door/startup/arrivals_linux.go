package startup

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
)

// arrivals is a listener whose connections are made by a sandbox's supervisor.
type arrivals struct{ *net.UnixConn }

func fileArrivals(file *os.File) (net.Listener, error) {
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	channel, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(errors.New("connections cannot arrive on this socket"), conn.Close())
	}
	return arrivals{channel}, nil
}

func (a arrivals) Addr() net.Addr { return a.LocalAddr() }

// Accept returns a [Redirected].
func (a arrivals) Accept() (net.Conn, error) {
	for {
		message, file, err := receiveFile(a.UnixConn)
		switch {
		case errors.Is(err, io.EOF): // the sandbox has ended, and a listener outlives its clients
			return nil, a.awaitClose()
		case errors.Is(err, errNoSocket): // out of descriptors, so the app sees a reset
			continue
		case err != nil:
			return nil, err
		}
		to, err := netip.ParseAddrPort(string(message))
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		conn, err := net.FileConn(file)
		file.Close()
		if err == nil {
			return Redirected{Conn: conn, To: to}, nil
		}
	}
}

// awaitClose blocks until Close is called, since its function never reports success.
func (a arrivals) awaitClose() error {
	raw, err := a.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Read(func(uintptr) bool { return false })
}
