package relay

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
)

// carryBack is the server's direction. It follows the responses only to know
// which request a 101 answers, and when the client may be sent something else.
func (l *Link) carryBack() {
	defer close(l.done)
	defer l.server.Release()
	err := l.followResponses()
	close(l.unframed)
	if err == nil {
		err = stream.Copy(l.client, l.server)
	}
	if l.detached.Load() {
		return
	}
	l.ended = true
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		l.client.CloseWrite()
	} else {
		l.client.Reset()
		l.server.Reset()
	}
}

// followResponses returns nil when the rest is to be passed on as it is.
func (l *Link) followResponses() error {
	for {
		if _, err := l.server.Peek(0); err != nil {
			return err
		}
		select {
		case e := <-l.pending:
			if framed, err := l.copyResponse(e); !framed || err != nil {
				return err
			}
		default:
			return nil
		}
	}
}

// copyResponse reports whether another response can follow this one.
func (l *Link) copyResponse(e *exchange) (framed bool, err error) {
	for {
		response, size, err := l.peekResponse() //nolint:bodyclose // only the head was parsed
		if response == nil {
			return false, err
		}
		switch status := response.StatusCode; {
		case status == http.StatusSwitchingProtocols:
			e.switched = e.upgrade
			close(e.answered)
			return false, nil
		case status < http.StatusOK:
			if err := stream.CopyN(l.client, l.server, size); err != nil {
				return false, err
			}
			continue
		case e.method == http.MethodHead, status == http.StatusNoContent, status == http.StatusNotModified:
			err = stream.CopyN(l.client, l.server, size)
		case response.TransferEncoding != nil:
			if err = stream.CopyN(l.client, l.server, size); err == nil {
				err = copyChunked(l.client, l.server)
			}
		case response.ContentLength >= 0 && size+response.ContentLength > 0:
			err = stream.CopyN(l.client, l.server, size+response.ContentLength)
		default: // the body ends with the connection
			return false, nil
		}
		if err == nil {
			close(e.answered)
		}
		return true, err
	}
}

// peekResponse returns nil if the server is not speaking HTTP that net/http reads.
func (l *Link) peekResponse() (response *http.Response, size int64, err error) {
	const start = "HTTP/"
	held, err := l.server.Peek(0)
	if err != nil || !bytes.HasPrefix([]byte(start), held[:min(len(held), len(start))]) {
		return nil, 0, err
	}
	head, err := peekHead(l.server)
	if errors.Is(err, stream.ErrTooLong) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	response, _ = parse(head, func(r *bufio.Reader) (*http.Response, error) { return http.ReadResponse(r, nil) })
	return response, int64(len(head)), nil
}
