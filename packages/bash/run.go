package bash

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	bashclient "github.com/sharness-ai/sharness-go/packages/bash/client"
	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// The statuses of a command that the door stops.
const (
	exitTimeout = 124
	exitStopped = 125
)

// command is a request that the rows have let through.
type command struct {
	bashclient.Request
	*startup.Process
	match rows.Match
	// entry is the request's audit line, for a second one if a limit stops it.
	entry audit.Entry
}

func (n *node) run(ctx context.Context, r *door.Request) (_ door.Reply, err error) {
	var c command
	if json.Unmarshal(r.JSON, &c.Request) != nil {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "a limit is not a whole number that fits in 64 bits")
	}
	if c.Args[0] == "" || c.Dir != "" && !path.IsAbs(c.Dir) || strings.ContainsRune(strings.Join(c.Args, "")+c.Dir, 0) {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "a command needs a program, an absolute dir or none, and no NUL")
	}
	if c.Profile, err = n.rules.profile(r.Subject, c.Profile); err != nil {
		return door.Reply{}, err
	}
	r.Resource = "/" + c.Profile + "/" + secrets.Mask(path.Base(c.Args[0])) // the arguments may hold secrets
	c.entry = audit.Entry{Subject: r.Subject, Op: bashrules.OpRun, Resource: r.Resource}
	if c.match, err = n.rules.runs.Admit(r.Subject, bashrules.OpRun, "/"+c.Profile); err != nil {
		return door.Reply{}, err
	}
	select {
	case n.slots <- struct{}{}:
		context.AfterFunc(ctx, func() { <-n.slots })
	default:
		return door.Reply{}, wire.Reject(http.StatusTooManyRequests, "%d commands are running", maxRunning)
	}
	if err := n.rules.decide(ctx, c.match, approval.Question{Subject: r.Subject, Op: bashrules.OpRun, Resource: r.Resource}, c.Request); err != nil {
		return door.Reply{}, err
	}
	if n.Start == nil {
		return door.Reply{}, wire.Verdict{Allowed: true, Status: http.StatusNotImplemented, Reason: "the rows allow this, but only a launcher makes sandboxes, and this door has none"}
	}
	if c.Process, err = n.Start(ctx, bashrules.Name+"/"+c.Profile, startup.Command{Args: c.Args, Dir: c.Dir}); err != nil {
		return door.Reply{}, err
	}
	context.AfterFunc(ctx, c.Close) // the request's context ends with its reply, or when the client goes
	return door.Reply{Status: http.StatusOK, ContentType: "application/jsonl", Stream: func(w io.Writer) error { return n.follow(ctx, &c, w) }}, nil
}

// follow reports a command from its start to its end.
func (n *node) follow(ctx context.Context, c *command, w io.Writer) error {
	id := rand.Text()
	defer n.inputs.begin(id, c)()
	out := &output{to: w, command: c}
	if err := out.send(bashclient.Event{ID: id}); err != nil {
		return err
	}
	if c.MaxSeconds > 0 {
		defer time.AfterFunc(time.Duration(c.MaxSeconds)*time.Second, func() {
			out.stop(startup.Exit{Status: exitTimeout, Reason: fmt.Sprintf("timed out after %d s", c.MaxSeconds), Row: "the request's max_seconds"})
		}).Stop()
	}
	var copies sync.WaitGroup
	copies.Go(func() { out.copy(c.Stdout, false) })
	out.copy(c.Stderr, true)
	copies.Wait()
	exit, err := c.Wait()
	if stopped := out.stopped.Load(); stopped != nil {
		exit, err = *stopped, nil
	}
	if err != nil {
		return errors.Join(err, ctx.Err())
	}
	if exit.Row != "" {
		c.entry.Reason, c.entry.Row = exit.Reason, exit.Row
		n.Audit(c.entry)
	}
	return out.send(bashclient.Event{Exit: &exit.Status, Reason: string(secrets.Redact([]byte(exit.Reason))), Row: exit.Row})
}
