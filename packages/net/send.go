package netdoor

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxSending is for each role, so that the app cannot crowd a door out.
const maxSending = 512 << 20

// maxKeptForModel is the largest body of the llm door's that is kept. Hundreds of its
// calls last for minutes each, and its clients send one again if it fails.
const maxKeptForModel = 128 << 10

// send answers POST /v0/send: a streamed fetch whose body is raw, after a line of JSON.
func (g *gate) send(ctx context.Context, r *door.Request) (door.Reply, error) {
	if r.Length < 0 {
		return door.Reply{}, wire.Reject(http.StatusLengthRequired, "the call needs a Content-Length")
	} else if !g.sending.add(r.Subject, r.Length) {
		return door.Reply{}, wire.Reject(http.StatusServiceUnavailable, "the door sends at most %d bytes at once for one role", maxSending)
	}
	context.AfterFunc(ctx, func() { g.sending.add(r.Subject, -r.Length) })
	rest := bufio.NewReader(r.Body)
	line, err := rest.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return door.Reply{}, err
	}
	var head fetchHead
	if json.Unmarshal(line, &head, json.RejectUnknownMembers(true)) != nil {
		return door.Reply{}, wire.Reject(http.StatusBadRequest, "the first line must be JSON with url, and at most method and headers")
	}
	length := r.Length - int64(len(line))
	if length > maxKeptForModel && policy.Within(r.Subject, "llm") {
		return g.pass(ctx, r, head, rest, length)
	}
	// The body is kept whole, so that it can go again if a kept connection has died.
	body := make([]byte, length)
	if _, err := io.ReadFull(rest, body); err != nil {
		return door.Reply{}, err
	}
	c, request, err := g.requestFor(ctx, r, head, body)
	if err != nil {
		return door.Reply{}, err
	}
	return g.stream(c, request)
}

// pass sends a body on as it comes, and keeps none of it.
func (g *gate) pass(ctx context.Context, r *door.Request, head fetchHead, from io.Reader, length int64) (door.Reply, error) {
	body, status := newStreamedBody(ctx, from), 0
	defer func() { body.finish(status) }()
	c, request, err := g.requestFor(ctx, r, head, nil)
	if err != nil {
		return door.Reply{}, err
	}
	request.Body, request.GetBody, request.ContentLength = body, nil, length
	response, err := g.streams.send(c, request)
	if err != nil {
		return door.Reply{}, g.streams.refusalOf(err, c).verdict()
	}
	status = response.StatusCode
	return streamed(response)
}

// sending counts the bytes of the calls under way, by role.
type sending struct {
	mu    sync.Mutex
	bytes map[string]int64
}

func (s *sending) add(role string, n int64) (fits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes == nil {
		s.bytes = map[string]int64{}
	}
	if fits = s.bytes[role]+n <= maxSending; fits {
		s.bytes[role] += n
	}
	return fits
}
