package bash

import (
	"context"
	"io"
	"net/http"
	"os"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// inputs are the standard inputs that stay open, by their commands' ids.
type inputs struct {
	mu   sync.Mutex
	open map[string]*input
}

type input struct {
	subject string

	mu   sync.Mutex // keeps each piece whole
	pipe *os.File
}

// begin sends a command its inline input, and then closes the pipe or keeps it for [inputs.add].
func (all *inputs) begin(id string, c *command) (forget func()) {
	in := &input{subject: c.entry.Subject, pipe: c.Process.Stdin}
	in.mu.Lock()
	go func() {
		defer in.mu.Unlock()
		_ = in.write([]byte(c.Request.Stdin), !c.StreamStdin) // a command need not read it
	}()
	all.mu.Lock()
	defer all.mu.Unlock()
	if c.StreamStdin {
		all.open[id] = in
	}
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		delete(all.open, id)
	}
}

func (in *input) write(piece []byte, end bool) error {
	_, err := in.pipe.Write(piece)
	if end {
		_ = in.pipe.Close() // it is closed already if the command has ended
	}
	return err
}

// add answers once the command has taken the piece, so a writer cannot run ahead.
func (all *inputs) add(_ context.Context, r *door.Request) (door.Reply, error) {
	r.Resource = "/stdin"
	end := r.Query.Get("end")
	if end != "" && end != "true" && end != "false" {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "end is true or false")
	}
	piece, err := io.ReadAll(r.Body)
	if err != nil {
		return door.Reply{}, err
	}
	all.mu.Lock()
	in := all.open[r.Path]
	all.mu.Unlock()
	if in != nil && in.subject == r.Subject {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.write(piece, end == "true") == nil {
			return door.Reply{Status: http.StatusNoContent, Size: int64(len(piece))}, nil
		}
	}
	return door.Reply{}, wire.Verdict{Allowed: true, Status: http.StatusNotFound, Reason: "no command with that id takes input"}
}
