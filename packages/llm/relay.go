package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
)

var errTooLong = fmt.Errorf("its answer has more than the %d bytes that the door holds", api.MaxReply)

// relay passes a reply on as it was sent but for its stand-ins, or as much of it as may pass.
func (x *exchange) relay(ctx context.Context, reply Reply, body io.Reader) error {
	pass := func(text []byte) error {
		if !x.begun {
			x.begun = true
			x.begin(reply.Status, forwardedHeaders(reply.Header))
		}
		return x.write(text)
	}
	answers := !x.free && reply.Status < http.StatusMultipleChoices
	switch {
	case reply.Status < http.StatusOK || reply.Status/100 == 3:
		return fmt.Errorf("it answered %d, and the door follows no redirect", reply.Status)
	case answers && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream"):
		if !x.asked.stream {
			return api.ErrGarbage // the client would take the events for the answer
		}
		return x.relayEvents(ctx, body, pass)
	}
	text, err := io.ReadAll(io.LimitReader(body, api.MaxReply+1))
	if len(text) > api.MaxReply {
		err = errTooLong
	}
	if err == nil && answers {
		var withheld error
		text, withheld = api.Restore(text, x.standIns)
		err = cmp.Or(x.reply.Document(text), withheld) // one that is withheld is counted too
	}
	if err == nil && answers && x.asked.stream {
		err = api.ErrGarbage // a client that reads events would not see what was judged
	}
	if err == nil && answers {
		err = x.rules.Judge(ctx, x.lane, x.asked.tools, &x.reply)
	}
	if err != nil {
		return err
	}
	return pass(text)
}

// relayEvents passes each event on at once, until one comes that a row must judge.
// From there the rest waits for the end of the reply.
func (x *exchange) relayEvents(ctx context.Context, body io.Reader, pass func([]byte) error) error {
	var held []byte
	out := &keepaliveWriter{format: x.format, write: pass}
	defer out.stop()
	pass = out.pass
	events := api.NewStream(body, x.format, x.standIns)
	for !x.reply.Ended {
		if more := events.Scan(); !more && errors.Is(events.Err(), api.ErrGarbage) {
			return api.ErrGarbage
		} else if !more {
			return fmt.Errorf("its stream was cut short: %w", cmp.Or(events.Err(), io.ErrUnexpectedEOF))
		}
		event := events.Bytes()
		data, err := api.Data(event)
		if err == nil && len(data) > 0 {
			err = x.reply.Event(data)
		}
		switch {
		case err != nil:
		case !x.rules.Holds(x.lane, &x.reply):
			err = pass(event)
		case x.reply.Failed && !x.reply.Partial:
			held, err = nil, pass(event) // the API's own error, without what was never judged
		case x.reply.Failed:
			err = errors.New("its response failed")
		case len(held)+len(event) > api.MaxReply:
			err = errTooLong
		default:
			held = append(held, event...)
			out.start()
		}
		if err != nil {
			return err
		}
	}
	if held != nil {
		if err := x.rules.Judge(ctx, x.lane, x.asked.tools, &x.reply); err != nil {
			return err
		} else if err := pass(held); err != nil {
			return err
		}
	}
	x.drain(events, pass)
	return nil
}

// drain reads what follows a whole reply, which keeps the connection. Nothing
// that says more is passed on, but for the failed response that follows an error.
func (x *exchange) drain(events *api.Stream, pass func([]byte) error) {
	for events.Scan() {
		data, err := api.Data(events.Bytes())
		if err != nil {
			return
		} else if len(data) > 0 && string(data) != "[DONE]" {
			if !x.reply.Failed || x.format != api.Responses {
				return
			}
			x.reply.Failed = false
			if x.reply.Event(data) != nil || !x.reply.Failed || x.reply.Partial && x.rules.Holds(x.lane, &x.reply) {
				return
			}
		}
		if pass(events.Bytes()) != nil {
			return
		}
	}
}

// stallReader runs a timer while it waits for the upstream, and at no other time.
type stallReader struct {
	from  io.Reader
	timer *time.Timer
	wait  time.Duration
}

func (w *stallReader) Read(p []byte) (int, error) {
	w.timer.Reset(w.wait)
	defer w.timer.Stop()
	return w.from.Read(p)
}
