package startup

import (
	"io"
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
	message, rights := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
	n, rightsLen, _, _, err := channel.ReadMsgUnix(message, rights)
	if err != nil {
		return "", nil, err
	}
	var files []*os.File
	if headers, _ := unix.ParseSocketControlMessage(rights[:rightsLen]); len(headers) == 1 {
		fds, _ := unix.ParseUnixRights(&headers[0])
		for _, fd := range fds {
			file := os.NewFile(uintptr(fd), "socket")
			defer file.Close()
			files = append(files, file)
		}
	}
	if n == 0 {
		return "", nil, io.EOF
	}
	var c call
	if len(files) != 1 || json.Unmarshal(message[:n], &c) != nil || control(files[0], isUnixStream) != nil {
		return "", nil, errBadCall
	}
	conn, err := net.FileConn(files[0])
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
