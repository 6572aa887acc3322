package relay

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

func errChunk() error { return fmt.Errorf("%w in a chunk", ErrMalformed) }

// chunks walks a chunked body where it lies. The reader of net/http would copy
// every byte, and hold back a chunk until it is whole.
type chunks struct {
	dst, src *stream.Conn
	// checked counts the unread bytes that may be passed on, arrived or not.
	checked int64
}

// copyChunked passes on a chunked body and its trailers, and stops before any
// line that a receiver might read in another way.
func copyChunked(dst, src *stream.Conn) error {
	c := chunks{dst: dst, src: src}
	for {
		line, err := c.nextLine()
		if err != nil {
			return err
		}
		digits, _, _ := bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(bytes.TrimRight(digits, " \t\r\n")), 16, 62)
		if err != nil {
			return errChunk()
		}
		if size == 0 {
			if err := stream.CopyN(dst, src, c.checked); err != nil {
				return err
			}
			src.Discard(len(line))
			return copyTrailers(dst, src)
		}
		c.checked += int64(len(line)) + int64(size)
		if line, err = c.nextLine(); err != nil {
			return err
		} else if string(line) != "\r\n" {
			return errChunk()
		}
		c.checked += int64(len(line))
	}
}

// nextLine returns the line after the checked bytes, which it passes on before it waits.
func (c *chunks) nextLine() (line []byte, err error) {
	held := c.src.Held()
	held = held[min(c.checked, int64(len(held))):]
	for bytes.IndexByte(held, '\n') < 0 {
		if err := stream.CopyN(c.dst, c.src, c.checked); err != nil {
			return nil, err
		}
		c.checked = 0
		if held, err = c.src.Peek(len(held)); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	line = held[:bytes.IndexByte(held, '\n')+1]
	if cr := bytes.IndexByte(line, '\r'); cr < 0 || cr != len(line)-2 {
		return nil, errChunk()
	}
	return line, nil
}

func copyTrailers(dst, src *stream.Conn) error {
	trailers, err := peekHead(src)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	defer src.Discard(len(trailers))
	end, err := appendFields([]byte("0\r\n"), trailers, func(name, _ []byte) bool { return !is(name, "Host") })
	if err == nil {
		_, err = dst.Write(end)
	}
	return err
}
