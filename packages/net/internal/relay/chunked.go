package relay

import (
	"errors"
	"io"
	"net/http/httputil"
	"strconv"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// sizeRoom holds a chunk's size line.
const sizeRoom = 8

var chunks = sync.Pool{New: func() any { return new([sizeRoom + stream.MaxPeek + len("\r\n")]byte) }}

// copyChunked passes on a chunked body and its trailers. The chunks are written
// anew, so the receiver finds the end where this does.
func copyChunked(dst, src *stream.Conn) error {
	buffer := chunks.Get().(*[sizeRoom + stream.MaxPeek + len("\r\n")]byte)
	defer chunks.Put(buffer)
	body := httputil.NewChunkedReader(src.Reader())
	for {
		n, err := body.Read(buffer[sizeRoom:][:stream.MaxPeek])
		if n > 0 {
			size := strconv.FormatInt(int64(n), 16) + "\r\n"
			start := sizeRoom - len(size)
			copy(buffer[start:], size)
			if _, err := dst.Write(append(buffer[start:sizeRoom+n], "\r\n"...)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return copyTrailers(dst, src)
		} else if err != nil {
			return err
		}
	}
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
