package stream

import (
	"errors"
	"io"
	"sync"
)

// bulk is the size of read from which splicing pays.
const bulk = 16 << 10

var buffers = sync.Pool{New: func() any { return new([bulk]byte) }}

// Copy passes on everything up to the end of src.
//
// On Linux io.Copy splices between sockets, but it holds a pipe while it waits,
// and a user has room for few large pipes. So Copy reads and writes until a read
// fills its buffer, and idle or chatty connections never take one.
func Copy(dst, src *Conn) error {
	if _, err := flush(dst, src, MaxPeek); err != nil {
		return err
	}
	src.Release()
	if more, err := copySmall(dst, src); !more {
		return err
	}
	_, err := io.Copy(dst.Conn, src.Conn)
	return err
}

func copySmall(dst, src *Conn) (more bool, err error) {
	buffer := buffers.Get().(*[bulk]byte)
	defer buffers.Put(buffer)
	for {
		n, err := src.Read(buffer[:])
		if n > 0 {
			if _, err := dst.Write(buffer[:n]); err != nil {
				return false, err
			}
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil || n == bulk {
			return err == nil, err
		}
	}
}

// CopyN passes on exactly n bytes: those in the buffer in one write, and the rest by splice.
func CopyN(dst, src *Conn, n int64) error {
	written, err := flush(dst, src, n)
	if err == nil && written < n {
		_, err = io.CopyN(dst.Conn, src.Conn, n-written)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func flush(dst, src *Conn, most int64) (int64, error) {
	held := src.Held()
	if held = held[:min(most, int64(len(held)))]; len(held) == 0 {
		return 0, nil
	}
	n, err := dst.Write(held)
	src.Discard(n)
	return int64(n), err
}
