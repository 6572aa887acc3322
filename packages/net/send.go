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
	length, siteStatus := r.Length-int64(len(line)), 0
	var kept []byte
	var passed *streamedBody
	if length > maxKeptForModel && policy.Within(r.Subject, "llm") {
		passed = newStreamedBody(ctx, rest)
		defer func() { passed.finish(siteStatus) }()
	} else { // it is kept whole, so that it can go again if a kept connection has died
		kept = make([]byte, length)
		if _, err := io.ReadFull(rest, kept); err != nil {
			return door.Reply{}, err
		}
	}
	c, request, err := g.requestFor(ctx, r, head, kept)
	if err != nil {
		return door.Reply{}, err
	}
	if passed != nil {
		request.Body, request.GetBody, request.ContentLength = passed, nil, length
	}
	reply, siteStatus, err := g.stream(c, request)
	return reply, err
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
	fits = s.bytes[role]+n <= maxSending
	if fits {
		s.bytes[role] += n
	}
	return fits
}
