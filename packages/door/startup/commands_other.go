//go:build !linux

package startup

import (
	"net"
	"os"
)

func sendStreams(*net.UnixConn, [3]*os.File) error { return errNeedsLinux }

func (*Process) receiveStreams() error { return errNeedsLinux }
