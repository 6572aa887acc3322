package door

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door/internal/pace"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// body is a request's body, held to a size and a pace.
type body struct {
	from       io.Reader
	meter      pace.Meter
	most, read int64
	// err sticks: once the body has ended, net/http watches the connection, and
	// another deadline would cancel the request.
	err error
}

func (b *body) Read(p []byte) (n int, _ error) {
	if b.err != nil {
		return 0, b.err
	}
	n, b.err = b.meter.Do(b.from.Read, p)
	b.read += int64(n)
	switch {
	case b.read > b.most:
		n, b.err = 0, tooLarge(b.most)
	case errors.Is(b.err, os.ErrDeadlineExceeded):
		b.err = wire.Reject(http.StatusRequestTimeout, "the body arrived too slowly")
	case b.err != nil && !errors.Is(b.err, io.EOF):
		b.err = wire.Reject(http.StatusBadRequest, "the body was cut short")
	}
	return n, b.err
}

func tooLarge(most int64) Verdict {
	return wire.Reject(http.StatusRequestEntityTooLarge, "the body is larger than the %d bytes that this route takes", most)
}

// pacedWriter ends a reply whose reader has stalled.
type pacedWriter struct {
	to    io.Writer
	meter pace.Meter
}

func (w *pacedWriter) Write(p []byte) (int, error) { return w.meter.Do(w.to.Write, p) }
