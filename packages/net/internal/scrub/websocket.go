package scrub

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"net/http"
	"slices"
)

// The parts of a frame's first two bytes (RFC 6455, section 5.2).
const (
	finBit, reservedBits, opcodeBits, controlBit = 0x80, 0x70, 0x0f, 0x08
	maskBit, length16, length64                  = 0x80, 126, 127
)

// maxFragment is the most of a frame that is held. A longer one is passed on in fragments.
const maxFragment = 1 << 20

var errFrame = errors.New("the server sent a WebSocket frame in which a secret could not be found")

func (s *Set) webSocket(r *http.Response) error {
	conn, ok := r.Body.(io.ReadWriteCloser)
	if !ok || r.Header.Get("Sec-Websocket-Extensions") != "" {
		return errors.New("the server switched to a protocol or extension that was not asked for")
	}
	r.Body = &frames{WriteCloser: conn, set: s, from: bufio.NewReader(conn)}
	return nil
}

// frames cleans a server's messages, also across their fragments.
type frames struct {
	io.WriteCloser
	set  *Set
	from *bufio.Reader
	out  bytes.Buffer

	// first is the first byte of the frame in hand, and left what is unread of it.
	first byte
	left  uint64
	// held is the end of the message so far, which could begin a secret.
	held []byte
}

func (f *frames) Read(p []byte) (int, error) {
	if f.out.Len() == 0 {
		if err := f.next(); err != nil {
			return 0, err
		}
	}
	return f.out.Read(p)
}

func (f *frames) next() error {
	if f.left == 0 {
		if err := f.readHeader(); err != nil {
			return err
		}
	}
	piece := make([]byte, min(f.left, maxFragment))
	if _, err := io.ReadFull(f.from, piece); err != nil {
		return err
	}
	f.left -= uint64(len(piece))
	first := f.first
	if f.left > 0 {
		first, f.first = first&^finBit, first&^opcodeBits
	}
	if first&controlBit != 0 {
		f.set.Bytes(piece)
		f.emit(first, piece)
		return nil
	}
	text := slices.Concat(f.held, piece)
	safe := f.set.settle(text)
	if first&finBit != 0 {
		safe = len(text)
	}
	f.emit(first, text[:safe])
	f.held = slices.Clone(text[safe:])
	return nil
}

func (f *frames) readHeader() error {
	var head [2]byte
	if _, err := io.ReadFull(f.from, head[:]); err != nil {
		return err
	}
	if head[0]&reservedBits != 0 || head[1]&maskBit != 0 || head[0]&controlBit != 0 && head[1] >= length16 {
		return errFrame
	}
	f.first, f.left = head[0], uint64(head[1])
	if f.left < length16 {
		return nil
	}
	var length [8]byte
	from := 0
	if f.left == length16 {
		from = 6
	}
	_, err := io.ReadFull(f.from, length[from:])
	f.left = binary.BigEndian.Uint64(length[:])
	return err
}

func (f *frames) emit(first byte, payload []byte) {
	switch n := len(payload); {
	case n < length16:
		f.out.Write([]byte{first, byte(n)})
	case n <= math.MaxUint16:
		f.out.Write(binary.BigEndian.AppendUint16([]byte{first, length16}, uint16(n)))
	default:
		f.out.Write(binary.BigEndian.AppendUint64([]byte{first, length64}, uint64(n)))
	}
	f.out.Write(payload)
}
