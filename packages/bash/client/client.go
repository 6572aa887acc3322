// Package bashclient is the bash door's protocol, and its client.
package bashclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// maxChunk is the most bytes that one request adds to a command's input.
const maxChunk = 1 << 20

// Request is the body of POST /v0/run.
type Request struct {
	// Profile is by default the first of build, admin and analyse that is offered.
	Profile string   `json:"profile,omitzero"`
	Args    []string `json:"args"`
	Dir     string   `json:"dir,omitzero"`
	Stdin   string   `json:"stdin,omitzero"`
	// StreamStdin keeps the input open, for POST /v0/stdin/ID.
	StreamStdin    bool  `json:"stream_stdin,omitzero"`
	MaxSeconds     int64 `json:"max_seconds,omitzero"`
	MaxOutputBytes int64 `json:"max_output_bytes,omitzero"`
}

// Event is one line of the reply. The first has the ID, and the last the Exit.
// A piece of output that is not UTF-8 comes in base 64.
type Event struct {
	ID           string `json:"id,omitzero"`
	Stdout       string `json:"stdout,omitzero"`
	Stderr       string `json:"stderr,omitzero"`
	StdoutBase64 []byte `json:"stdout_base64,omitzero"`
	StderrBase64 []byte `json:"stderr_base64,omitzero"`
	Exit         *int   `json:"exit,omitzero"`
	// Reason says why the command did not start or was stopped, and Row names the limit.
	Reason string `json:"reason,omitzero"`
	Row    string `json:"row,omitzero"`
}

// Run runs one command and returns its last event. A refusal is a [wire.Verdict].
// stdin may be nil; otherwise a Read on it may outlast the call.
func Run(ctx context.Context, door *wire.Client, r Request, stdin io.Reader, stdout, stderr io.Writer) (Event, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.StreamStdin = stdin != nil
	body, err := json.Marshal(r)
	if err != nil {
		return Event{}, errors.New("a command's arguments and folder must be UTF-8")
	}
	reply, err := door.Call(ctx, http.MethodPost, "/v0/run", body)
	if err != nil {
		return Event{}, err
	}
	defer reply.Close()
	for lines := jsontext.NewDecoder(reply); ; {
		var e Event
		switch err := json.UnmarshalDecode(lines, &e); {
		case err != nil:
			return Event{}, fmt.Errorf("the command's end is unknown: %w", cmp.Or(context.Cause(ctx), err))
		case e.Exit != nil:
			return e, nil
		case e.ID != "" && stdin != nil:
			go func() {
				if err := feed(ctx, door, e.ID, stdin); err != nil {
					cancel(fmt.Errorf("sending its input: %w", err))
				}
			}()
		}
		if err := errors.Join(emit(stdout, e.Stdout, e.StdoutBase64), emit(stderr, e.Stderr, e.StderrBase64)); err != nil {
			return Event{}, err
		}
	}
}

func emit(w io.Writer, text string, raw []byte) (err error) {
	raw = append(raw, text...)
	if len(raw) > 0 {
		_, err = w.Write(raw)
	}
	return err
}

// feed copies stdin to the command until either of them ends.
func feed(ctx context.Context, door *wire.Client, id string, stdin io.Reader) error {
	for chunk, target, open := make([]byte, maxChunk), "/v0/stdin/"+id, true; open; {
		n, err := stdin.Read(chunk)
		open = err == nil
		if !open {
			target += "?end=true"
		}
		reply, err := door.Call(ctx, http.MethodPost, target, chunk[:n])
		if v, ok := errors.AsType[wire.Verdict](err); ok && v.Status == http.StatusNotFound {
			return nil
		} else if err != nil {
			return err
		}
		_ = reply.Close()
	}
	return nil
}
