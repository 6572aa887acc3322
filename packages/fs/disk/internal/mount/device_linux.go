package mount

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// What the sandbox agreed on with the kernel.
	protocolMinor = 31
	maxWrite      = 256 << 10
	maxMessage    = maxWrite + 4096

	// alert is how long the next request is looked for before sleeping. Git makes
	// them in quick runs, and waking up costs more than answering does.
	alert = 200 * time.Microsecond

	opFsync     = 20
	opInit      = 26
	opAccess    = 34
	opInterrupt = 36
)

var order = binary.NativeEndian

// device carries messages between the kernel and go-fuse. Its own server cannot:
// it expects to see the connection's INIT, which the sandbox has answered.
type device struct {
	fd       int
	protocol *fuse.ProtocolServer
	// waits says that any request may wait for long, so none is answered in the loop.
	waits bool
	// catchUp, if set, is called before each reply from the loop, and whenever news can be read.
	// The reply to an access(2) waits for its result.
	catchUp func() <-chan struct{}
	news    int
	// idle, if set, is called once things have been quiet for a while.
	idle func()
	// aside has all that uses fd beside the loop.
	aside sync.WaitGroup
}

func newDevice(file *os.File, fs fuse.RawFileSystem, waits bool) (*device, error) {
	d := &device{waits: waits, news: -1, protocol: fuse.NewProtocolServer(fs, &fuse.MountOptions{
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

var replies = sync.Pool{New: func() any { return new([maxMessage]byte) }}

// serve answers until the mount is gone, and closes the device.
func (d *device) serve() error {
	defer unix.Close(d.fd)
	defer d.aside.Wait()
	for buffer := make([]byte, maxMessage); ; {
		request, err := d.next(buffer)
		if errors.Is(err, unix.ENODEV) {
			return nil
		} else if err != nil {
			return os.NewSyscallError("read", err)
		}
		if op := order.Uint32(request[4:]); d.waits || op == opFsync || op == opInterrupt {
			request = bytes.Clone(request)
			d.aside.Go(func() { d.answer(request, nil) })
		} else {
			d.answer(request, d.catchUp)
		}
	}
}

func (d *device) next(buffer []byte) ([]byte, error) {
	for since := time.Now(); ; {
		n, err := unix.Read(d.fd, buffer)
		switch {
		case err == nil:
			return buffer[:n], nil
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT):
			return nil, err
		case !d.waits && runtime.NumCPU() > 1 && time.Since(since) < alert: // look again
		default:
			d.sleep()
		}
	}
}

func (d *device) sleep() {
	ready := []unix.PollFd{{Fd: int32(d.fd), Events: unix.POLLIN}, {Fd: int32(d.news), Events: unix.POLLIN}}
	if d.idle == nil {
		_, _ = unix.Poll(ready, -1) // the next read says what happened
	} else if n, _ := unix.Poll(ready, int(quiet.Milliseconds())); n == 0 {
		d.idle()
		_, _ = unix.Poll(ready, -1)
	}
	if ready[1].Revents != 0 {
		d.catchUp()
	}
}

func (d *device) answer(request []byte, catchUp func() <-chan struct{}) {
	reply := replies.Get().(*[maxMessage]byte)
	defer replies.Put(reply)
	n, code := d.protocol.HandleRequest([][]byte{request}, [][]byte{reply[:]})
	if !code.Ok() {
		_ = d.send(-int32(unix.EIO), order.Uint64(request[8:]), nil) // fails if the caller has gone
	} else if n > 0 {
		d.reply(order.Uint32(request[4:]), reply[:order.Uint32(reply[:])], catchUp)
	}
}

func (d *device) reply(op uint32, message []byte, catchUp func() <-chan struct{}) {
	write := func(message []byte) { _, _ = unix.Write(d.fd, message) } // fails if the caller has gone
	if catchUp == nil {
		write(message)
	} else if caughtUp := catchUp(); op != opAccess || closed(caughtUp) {
		write(message)
	} else {
		message = bytes.Clone(message)
		d.aside.Go(func() { <-caughtUp; write(message) })
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (d *device) send(code int32, unique uint64, body []byte) error {
	const headerBytes = 16
	header := order.AppendUint32(order.AppendUint32(nil, uint32(headerBytes+len(body))), uint32(code))
	_, err := unix.Writev(d.fd, [][]byte{order.AppendUint64(header, unique), body})
	return err
}
