package recording

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
)

// Recorder appends exchanges to a file. It is safe for concurrent use.
type Recorder struct {
	last atomic.Int64

	mu  sync.Mutex
	to  io.Writer
	err error // sticks: an exchange that cannot be recorded fails
}

// NewRecorder starts a recording.
func NewRecorder(to io.Writer) (*Recorder, error) {
	r := &Recorder{to: to}
	return r, write(r, header{formatName, formatVersion})
}

func write[T header | event](r *Recorder, line T) error {
	text, err := json.Marshal(&line, json.Deterministic(true))
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		if _, err := r.to.Write(append(text, '\n')); err != nil {
			r.err = fmt.Errorf("the recording cannot be written: %w", err)
		}
	}
	return r.err
}

// Do records what send answers. Of a WebSocket it keeps only the handshake.
func (r *Recorder) Do(request *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	k, sent := keyOf(request), newDigest(request.Body)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = sent
	}
	response, err := send(request)
	if err != nil {
		return nil, err
	}
	id := r.last.Add(1)
	t := &recordedBody{ReadCloser: response.Body, recorder: r, id: id, response: response, sent: sent}
	err = write(r, event{ID: id, Request: &k, Status: response.StatusCode, Header: keepable(response.Header)})
	if err == nil && (response.ContentLength == 0 || request.Method == http.MethodHead) {
		err = t.finish()
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	if response.StatusCode != http.StatusSwitchingProtocols {
		response.Body = t
	}
	return response, nil
}

// keepable leaves out cookies, and masks what looks like a key or token.
func keepable(h http.Header) map[string][]string {
	var kept map[string][]string
	for name, values := range h {
		if name == "Set-Cookie" || name == "Authorization" {
			continue
		}
		for _, value := range values {
			if kept == nil {
				kept = map[string][]string{}
			}
			kept[name] = append(kept[name], secrets.Mask(strings.ToValidUTF8(value, "?")))
		}
	}
	return kept
}

// recordedBody writes each piece of a reply before the app gets it.
type recordedBody struct {
	io.ReadCloser
	recorder *Recorder
	id       int64
	response *http.Response
	sent     *digest
	size     int64
	finished bool
}

func (t *recordedBody) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p[:min(len(p), maxPiece)])
	t.size += int64(n)
	if n > 0 {
		if err := write(t.recorder, event{ID: t.id, Data: p[:n]}); err != nil {
			return 0, err
		}
	}
	// An app that has the stated length need not wait for the end.
	if errors.Is(err, io.EOF) || t.size == t.response.ContentLength && len(t.response.Trailer) == 0 {
		if err := t.finish(); err != nil {
			return 0, err
		}
	}
	return n, err
}

func (t *recordedBody) finish() error {
	if t.finished {
		return nil
	}
	t.finished = true
	return write(t.recorder, event{ID: t.id, End: &end{Sent: t.sent.sum(), Trailer: keepable(t.response.Trailer)}})
}
