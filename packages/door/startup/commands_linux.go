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
	_, fds, err := receiveRights(p.conn, 1, 3)
	if errors.Is(err, errNoSocket) {
		return errors.New("its answer did not carry three pipes")
	} else if err != nil {
		return err
	}
	for i, file := range []**os.File{&p.Stdin, &p.Stdout, &p.Stderr} {
		_ = unix.SetNonblock(fds[i], true) // so that Close interrupts; it cannot fail on an open pipe
		*file = os.NewFile(uintptr(fds[i]), "pipe")
	}
	return nil
}
