package bash

import (
	"errors"
	"io"
	"sort"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	bashclient "github.com/sharness-ai/sharness-go/packages/bash/client"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// output turns a command's two streams into events, within its limits.
type output struct {
	command *command
	stopped atomic.Pointer[startup.Exit]

	mu   sync.Mutex // guards the rest
	to   io.Writer
	sent int64
}

// stop kills the command. The first reason given is the one reported.
func (o *output) stop(why startup.Exit) {
	o.stopped.CompareAndSwap(nil, &why)
	o.command.Close()
}

func (o *output) send(e bashclient.Event) error {
	line, err := json.Marshal(e, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = o.to.Write(append(line, '\n'))
	}
	return err
}

// copy returns when the stream has ended. What the filter holds back of a stream
// that was cut is dropped, since it may be the start of a secret.
func (o *output) copy(from io.Reader, isStderr bool) {
	filter := secrets.NewFilter(pieces{o, isStderr})
	_, err := io.Copy(filter, from)
	if err == nil {
		err = filter.Close()
	}
	if err != nil {
		o.command.Close()
	}
}

// admit returns how many of n more bytes the limits let through.
func (o *output) admit(n int) (int, *startup.Exit) {
	c := o.command
	refuse := func(n int) *startup.Exit {
		total := o.sent + int64(n)
		if v, ok := errors.AsType[wire.Verdict](c.match.Screen(total, "")); ok {
			return &startup.Exit{Status: exitStopped, Reason: "stopped at the limit on output", Row: v.Row}
		} else if c.MaxOutputBytes > 0 && total > c.MaxOutputBytes {
			return &startup.Exit{Status: exitStopped, Reason: "stopped at the limit on output", Row: "the request's max_output_bytes"}
		}
		return nil
	}
	if refuse(n) == nil {
		return n, nil
	}
	fits := sort.Search(n, func(i int) bool { return refuse(i+1) != nil })
	return fits, refuse(fits + 1)
}

// pieces is one stream, after the filter.
type pieces struct {
	*output
	isStderr bool
}

func (p pieces) Write(piece []byte) (_ int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, refusal := p.admit(len(piece))
	var e bashclient.Event
	text, raw := &e.Stdout, &e.StdoutBase64
	if p.isStderr {
		text, raw = &e.Stderr, &e.StderrBase64
	}
	piece = piece[:n]
	if utf8.Valid(piece) {
		*text = string(piece)
	} else {
		*raw = piece
	}
	p.sent += int64(n)
	if n > 0 {
		err = p.send(e)
	}
	if refusal != nil {
		p.stop(*refusal)
		return n, io.ErrShortWrite
	}
	return n, err
}
