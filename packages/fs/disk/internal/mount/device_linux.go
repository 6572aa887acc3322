package mount

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// What the sandbox agreed on with the kernel.
	protocolMinor = 31
	maxWrite      = 256 << 10
	maxMessage    = maxWrite + 4096

	opLookup, opGetAttr, opInit = 1, 3, 26
)

var order = binary.NativeEndian

// device carries messages between the kernel and go-fuse. Its own server cannot:
// it expects to see the connection's INIT, which the sandbox has answered.
type device struct {
	fd       int
	protocol *fuse.ProtocolServer
	// answering has a goroutine for each request, since a row may wait for the person.
	answering sync.WaitGroup
}

func newDevice(file *os.File, fs fuse.RawFileSystem) (*device, error) {
	d := &device{protocol: fuse.NewProtocolServer(fs, &fuse.MountOptions{
		MaxWrite: maxWrite, DisableXAttrs: true, Logger: log.New(io.Discard, "", 0),
	})}
	hello := fuse.InitIn{Major: 7, Minor: protocolMinor}
	hello.InHeader = fuse.InHeader{Length: uint32(binary.Size(hello)), Opcode: opInit, Unique: 1}
	request, err := binary.Append(nil, order, hello)
	if err != nil {
		return nil, err
	} else if _, code := d.protocol.HandleRequest([][]byte{request}, [][]byte{make([]byte, 256)}); !code.Ok() {
		return nil, unix.Errno(code)
	}
	if d.fd, err = unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	return d, unix.SetNonblock(d.fd, true)
}

// serve answers until the mount is gone, and closes the device.
func (d *device) serve() error {
	defer unix.Close(d.fd)
	defer d.answering.Wait()
	for buffer := make([]byte, maxMessage); ; {
		request, err := d.next(buffer)
		if errors.Is(err, unix.ENODEV) {
			return nil
		} else if err != nil {
			return os.NewSyscallError("read", err)
		}
		request = bytes.Clone(request)
		d.answering.Go(func() { d.answer(request) })
	}
}

func (d *device) next(buffer []byte) ([]byte, error) {
	for {
		n, err := unix.Read(d.fd, buffer)
		if err == nil {
			return buffer[:n], nil
		} else if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) {
			return nil, err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(d.fd), Events: unix.POLLIN}}, -1) // the next read says what happened
	}
}

func (d *device) answer(request []byte) {
	size := maxMessage
	if op := order.Uint32(request[4:]); op == opLookup || op == opGetAttr { // every path needs these, and their replies are small
		size = 256
	}
	buffer := make([]byte, size)
	n, code := d.protocol.HandleRequest([][]byte{request}, [][]byte{buffer})
	if !code.Ok() {
		_, _ = unix.Write(d.fd, failure(request)) // fails if the caller has gone
	} else if n > 0 {
		_, _ = unix.Write(d.fd, buffer[:order.Uint32(buffer)])
	}
}

// failure is the fuse_out_header that answers a request with EIO.
func failure(request []byte) []byte {
	const headerBytes = 16
	code := -int32(unix.EIO)
	return append(order.AppendUint32(order.AppendUint32(nil, headerBytes), uint32(code)), request[8:16]...)
}
