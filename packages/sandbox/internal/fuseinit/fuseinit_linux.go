// Package fuseinit answers a new FUSE mount's first requests, so that other mounts
// can be made inside it before its server has started. It knows only the paths
// that it is given, and touches no file. The layouts are those of <linux/fuse.h>.
package fuseinit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

const (
	opLookup      = 1
	opForget      = 2
	opGetattr     = 3
	opInit        = 26
	opAccess      = 34
	opInterrupt   = 36
	opBatchForget = 42

	inHeaderBytes  = 40
	outHeaderBytes = 16
	initOutBytes   = 64
	attrBytes      = 88

	rootNode = 1
	// The server must take protocol 7.31, writes of this size, and the features below.
	major, minor = 7, 31
	maxWrite     = 256 << 10

	asyncRead      = 1 << 0
	posixLocks     = 1 << 1
	atomicTruncate = 1 << 3
	bigWrites      = 1 << 5
	flockLocks     = 1 << 10
	parallelDirops = 1 << 18
	maxPages       = 1 << 22

	forever = 1 << 32 // seconds
)

var order = binary.NativeEndian

// Responder answers on one device.
type Responder struct {
	device, stop int
	// nodes has node 1 first.
	nodes []spec.Known

	// ended gets the reason why it answers no more, or nil if it was stopped.
	ended chan error
}

// Start answers INIT, and then whatever comes until [Responder.Stop].
func Start(device int, isDir bool, known []spec.Known) (*Responder, error) {
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("eventfd", err)
	}
	r := &Responder{device: device, stop: stop, ended: make(chan error, 1), nodes: append([]spec.Known{{Path: ".", Dir: isDir}}, known...)}
	request := make([]byte, maxWrite+4096) // the kernel refuses a read that a write might not fit
	if err := r.answerOne(request); err != nil {
		return nil, err
	}
	go func() { r.ended <- r.serve(request) }()
	return r, nil
}

// Stop returns the device, for the server.
func (r *Responder) Stop() (device int, err error) {
	defer unix.Close(r.stop)
	if _, err := unix.Write(r.stop, order.AppendUint64(nil, 1)); err != nil {
		return -1, err
	}
	return r.device, <-r.ended
}

func (r *Responder) serve(request []byte) error {
	for {
		waiting := []unix.PollFd{{Fd: int32(r.stop), Events: unix.POLLIN}, {Fd: int32(r.device), Events: unix.POLLIN}}
		_, err := unix.Poll(waiting, -1)
		if waiting[0].Revents != 0 {
			return nil
		} else if err == nil {
			err = r.answerOne(request)
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			unix.Close(r.device) // so that nothing waits
			return err
		}
	}
}

func (r *Responder) answerOne(request []byte) error {
	n, err := unix.Read(r.device, request)
	if err != nil {
		return os.NewSyscallError("read", err)
	}
	op, unique, node := order.Uint32(request[4:]), order.Uint64(request[8:]), order.Uint64(request[16:])
	if op == opForget || op == opBatchForget || op == opInterrupt {
		return nil
	}
	body, errno := r.answer(op, node, request[inHeaderBytes:n])
	reply := order.AppendUint32(nil, uint32(outHeaderBytes+len(body)))
	reply = order.AppendUint64(order.AppendUint32(reply, -uint32(errno)), unique)
	_, err = unix.Write(r.device, append(reply, body...))
	return os.NewSyscallError("write", err)
}

func (r *Responder) answer(op uint32, node uint64, in []byte) ([]byte, unix.Errno) {
	switch op {
	case opInit:
		out := make([]byte, initOutBytes)
		order.PutUint32(out, major)
		order.PutUint32(out[4:], minor)
		order.PutUint32(out[8:], order.Uint32(in[8:])) // the kernel's own read-ahead
		order.PutUint32(out[12:], order.Uint32(in[12:])&(asyncRead|posixLocks|flockLocks|atomicTruncate|bigWrites|parallelDirops|maxPages))
		order.PutUint32(out[20:], maxWrite)
		order.PutUint16(out[28:], uint16(maxWrite/os.Getpagesize()))
		return out, 0
	case opLookup:
		name := path.Join(r.nodes[node-rootNode].Path, string(bytes.TrimRight(in, "\x00")))
		i := slices.IndexFunc(r.nodes, func(k spec.Known) bool { return k.Path == name })
		if i < 0 {
			return nil, unix.ENOENT
		}
		entry := make([]byte, 40)
		order.PutUint64(entry, uint64(rootNode+i))
		if r.nodes[i].Mounted {
			order.PutUint64(entry[16:], forever)
		}
		return slices.Concat(entry, r.attributes(uint64(rootNode+i))), 0
	case opGetattr:
		return append(make([]byte, 16), r.attributes(node)...), 0
	case opAccess:
		return nil, 0
	}
	return nil, unix.EIO // ENOSYS would keep the kernel from ever asking the server
}

// attributes are valid for no time, so the kernel will ask the server for the real ones.
func (r *Responder) attributes(node uint64) []byte {
	attr, mode := make([]byte, attrBytes), uint32(unix.S_IFREG|0o644)
	if r.nodes[node-rootNode].Dir {
		mode = unix.S_IFDIR | 0o755
	}
	order.PutUint64(attr, node)
	for i, field := range []uint32{mode, 1, uint32(os.Geteuid()), uint32(os.Getegid())} {
		order.PutUint32(attr[60+4*i:], field)
	}
	return attr
}
