//go:build !linux

package startup

import (
	"errors"
	"net"
	"os"
)

func sendCall(*net.UnixConn, string, *os.File) error { return errors.ErrUnsupported }

func receiveCall(*net.UnixConn) (string, *net.UnixConn, error) { return "", nil, errors.ErrUnsupported }
