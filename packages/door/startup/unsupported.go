//go:build !linux

package startup

import (
	"errors"
	"net"
	"os"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

var errNeedsLinux = errors.New("launching a node needs Linux; a twin can serve alone here")

func openFiles() (ours, theirs Files, err error) { return Files{}, Files{}, errNeedsLinux }

func streamPair() (a, b *os.File, err error) { return nil, nil, errNeedsLinux }

func sendStreams(*net.UnixConn, [3]*os.File) error             { return errNeedsLinux }
func (*Process) receiveStreams() error                         { return errNeedsLinux }
func sendCall(*net.UnixConn, string, *os.File) error           { return errNeedsLinux }
func receiveCall(*net.UnixConn) (string, *net.UnixConn, error) { return "", nil, errNeedsLinux }

func send(*os.File, offer, *os.File) error { return errNeedsLinux }

func receive(*net.UnixConn) (Socket, error) { return Socket{}, errNeedsLinux }

// Open fails on this system.
func Open(policy.Face, *os.File) (Socket, error) { return Socket{}, errNeedsLinux }
