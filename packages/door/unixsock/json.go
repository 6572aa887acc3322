package unixsock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// peerTimeout is how long a caller has to send its request, and to take the reply.
const peerTimeout = 5 * time.Second

// ErrNoServer means that the socket is missing, or that nothing listens on it.
var ErrNoServer = errors.New("nothing listens on the socket")

// Call sends one JSON request to what [Serve] has started at path.
func Call[Reply, Request any](ctx context.Context, path string, request Request) (reply Reply, _ error) {
	conn, err := Dial(ctx, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return reply, ErrNoServer
	} else if err != nil {
		return reply, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = json.MarshalWrite(conn, request); err == nil {
		err = json.UnmarshalRead(conn, &reply)
	}
	if err != nil {
		return reply, fmt.Errorf("the session does not answer: %w", err)
	}
	return reply, nil
}

// Serve answers one JSON request of up to most bytes on each connection, to this user
// alone. stop removes the socket.
func Serve[Request, Reply any](path string, most int64, answer func(Request) Reply) (stop func() error, _ error) {
	listener, err := Listen(path)
	if err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(listener.Close(), os.Remove(path)) }
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, stop())
	}
	go Accept(listener, func(conn net.Conn) {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(peerTimeout))
		var request Request
		if json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(conn, most)), &request) != nil {
			return
		}
		reply := answer(request)
		_ = conn.SetDeadline(time.Now().Add(peerTimeout))
		_ = json.MarshalWrite(conn, reply) // the caller sees a failure
	})
	return stop, nil
}

// Accept serves each connection in a goroutine of its own, until the listener is closed.
func Accept(listener net.Listener, serve func(net.Conn)) {
	for {
		switch conn, err := listener.Accept(); {
		case err == nil:
			go serve(conn)
		case errors.Is(err, net.ErrClosed), errors.Is(err, io.EOF):
			return
		default: // descriptors are short, until connections end
			time.Sleep(100 * time.Millisecond)
		}
	}
}
