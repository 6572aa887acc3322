package startup

import (
	"errors"
	"net"
	"os"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"
)

// call is the message that comes with a socket from the node.
type call struct {
	To string `json:"to"`
}

func sendCall(channel *net.UnixConn, to string, socket *os.File) error {
	message, err := json.Marshal(call{to})
	if err != nil {
		return err
	}
	return control(socket, func(fd int) error {
		_, _, err := channel.WriteMsgUnix(message, unix.UnixRights(fd), nil)
		return err
	})
}

func receiveCall(channel *net.UnixConn) (to string, _ *net.UnixConn, _ error) {
	message, file, err := receiveFile(channel)
	if errors.Is(err, errNoSocket) {
		return "", nil, errBadCall
	} else if err != nil {
		return "", nil, err
	}
	defer file.Close()
	var c call
	if json.Unmarshal(message, &c) != nil || control(file, isUnixStream) != nil {
		return "", nil, errBadCall
	}
	conn, err := net.FileConn(file)
	if err != nil {
		return "", nil, errBadCall
	}
	return c.To, conn.(*net.UnixConn), nil
}

// isUnixStream keeps a node from lending another a listener, or its network.
func isUnixStream(fd int) error {
	for option, want := range map[int]int{unix.SO_DOMAIN: unix.AF_UNIX, unix.SO_TYPE: unix.SOCK_STREAM, unix.SO_ACCEPTCONN: 0} {
		if got, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, option); err != nil || got != want {
			return errBadCall
		}
	}
	return nil
}
