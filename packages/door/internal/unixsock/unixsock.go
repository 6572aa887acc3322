// Package unixsock listens on and dials Unix sockets at paths of any length.
package unixsock

import (
	"context"
	"net"
)

// maxPath fits sun_path on every supported system.
const maxPath = 100

// Listen makes a socket at path. Closing the listener leaves the file in place.
func Listen(path string) (net.Listener, error) {
	name, release, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: name})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// Dial connects to the socket at path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	name, release, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer release()
	return new(net.Dialer).DialContext(ctx, "unix", name)
}

func shorten(path string) (name string, release func(), err error) {
	if len(path) <= maxPath {
		return path, func() {}, nil
	}
	return alias(path)
}
