package startup

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

func sendStreams(conn *net.UnixConn, streams [3]*os.File) error {
	_, _, err := conn.WriteMsgUnix([]byte{'\n'}, unix.UnixRights(int(streams[0].Fd()), int(streams[1].Fd()), int(streams[2].Fd())), nil)
	return err
}

func (p *Process) receiveStreams() error {
	rights := make([]byte, unix.CmsgSpace(3*4))
	_, n, _, _, err := p.conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return err
	}
	var fds []int
	if headers, _ := unix.ParseSocketControlMessage(rights[:n]); len(headers) == 1 {
		fds, _ = unix.ParseUnixRights(&headers[0])
	}
	if len(fds) != 3 {
		for _, fd := range fds {
			unix.Close(fd)
		}
		return errors.New("its answer did not carry three pipes")
	}
	for i, file := range []**os.File{&p.Stdin, &p.Stdout, &p.Stderr} {
		_ = unix.SetNonblock(fds[i], true) // so that Close interrupts; it cannot fail on an open pipe
		*file = os.NewFile(uintptr(fds[i]), "pipe")
	}
	return nil
}
