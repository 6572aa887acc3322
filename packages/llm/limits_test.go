package llm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/tree"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// endless repeats a text.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestAStreamWithoutEndIsCutOff(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	call := event(`{"type":"content_block_start","content_block":{"type":"tool_use","name":"read"}}`)
	for name, c := range map[string]struct{ first, again string }{
		"one event": {"data: ", long},
		"text":      {"", event(`{"type":"content_block_delta","delta":{"text":"` + long + `"}}`)},
		"held":      {call, ":" + long + "\n\n"},
		"calls":     {"", call},
	} {
		rest := &endless{text: c.again}
		from := io.MultiReader(strings.NewReader(c.first), io.LimitReader(rest, 2*api.MaxReply))
		if _, err := relayed(t, "/v1/messages", from, policy.Where{Never: true}, nil); err == nil || rest.read > api.MaxReply+2*len(long) {
			t.Errorf("%s: read %d bytes, %v", name, rest.read, err)
		}
	}
}

func TestTheSizeOfARequest(t *testing.T) {
	for size, fits := range map[int64]bool{maxRequest: true, maxRequest + 1: false} {
		b := &body{room: &newGate(nil, nil, nil, nil).room}
		from := io.LimitReader(&endless{text: strings.Repeat(" ", 1<<20)}, size)
		if err := b.read(t.Context(), from, -1, noDeadline); (err == nil) != fits || fits && int64(len(b.text)) != size {
			t.Errorf("%d bytes: got %d, %v", size, len(b.text), err)
		}
	}
	for most, value := range map[int]func(n int) string{
		256:     func(n int) string { return strings.Repeat("[", n-1) + "0" + strings.Repeat("]", n-1) },
		300_000: func(n int) string { return "[0" + strings.Repeat(",0", n-4) + "]" },
	} {
		for n, want := range map[int]error{most: nil, most + 1: tree.ErrTooLarge} {
			if _, err := api.ParseRequest(fmt.Appendf(nil, `{"model":"m","a":%s}`, value(n))); !errors.Is(err, want) {
				t.Errorf("%d: %v", n, err)
			}
		}
	}
}

func TestTheCallsOfAStream(t *testing.T) {
	reply := api.Reply{Format: api.Messages}
	for n := 1; n <= 4097; n++ {
		err := reply.Event(fmt.Appendf(nil, `{"type":"content_block_start","index":%d,"content_block":{"type":"tool_use","name":"read"}}`, n))
		if (err == nil) != (n <= 4096) {
			t.Fatalf("call %d: %v", n, err)
		}
	}
}

// backlog is a listener in memory, which ends with its context.
type backlog struct {
	ctx     context.Context
	waiting chan net.Conn
}

func (b backlog) Accept() (net.Conn, error) {
	select {
	case conn := <-b.waiting:
		return conn, nil
	case <-b.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (backlog) Close() error   { return nil }
func (backlog) Addr() net.Addr { return &net.TCPAddr{} }

func TestANewConnectionEndsTheOldestIdleOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener, g := backlog{t.Context(), make(chan net.Conn, 1)}, &gate{audit: func(audit.Entry) {}}
		go func() { _ = g.serveAPI(t.Context(), door.Socket{Listener: listener}) }()
		answers := func(conn net.Conn) bool {
			_, _ = io.WriteString(conn, "HEAD / HTTP/1.1\r\nHost: door\r\n\r\n")
			status, _ := bufio.NewReader(conn).ReadString('\n')
			synctest.Wait()
			return strings.Contains(status, http.StatusText(http.StatusOK))
		}
		var conns []net.Conn
		start := time.Now()
		for n := range maxIdle + 1 {
			ours, theirs := net.Pipe()
			defer ours.Close()
			listener.waiting <- theirs
			conns = append(conns, ours)
			if !answers(ours) || time.Since(start) > 0 {
				t.Fatalf("connection %d had no answer, or waited for it", n+1)
			}
		}
		if answers(conns[0]) || !answers(conns[1]) {
			t.Error("want just the oldest connection closed")
		}
	})
}

func TestAReplyAtItsEdge(t *testing.T) {
	const most = 32 << 20
	filler := strings.Repeat("x", most+1)
	data := paying["/v1/messages"]
	call, stop := event(data[1]), event(data[2])
	comment := func(size int) io.Reader {
		return io.MultiReader(strings.NewReader(":"), strings.NewReader(filler[:size-3]), strings.NewReader("\n\n"))
	}
	for name, c := range map[string]struct {
		past error
		read func(size int) error
	}{
		"not streamed": {errTooLong, func(size int) error {
			x := &exchange{begun: true, write: func([]byte) error { return nil }}
			return x.relay(t.Context(), Reply{Status: http.StatusBadRequest}, strings.NewReader(filler[:size]))
		}},
		"one event": {bufio.ErrTooLong, func(size int) error {
			events := api.Events(comment(size))
			events.Scan()
			return events.Err()
		}},
		"held": {errTooLong, func(size int) error {
			from := io.MultiReader(strings.NewReader(call), comment(size-len(call+stop)), strings.NewReader(stop))
			_, err := relayed(t, "/v1/messages", from, policy.Where{Approval: true}, func(context.Context, approval.Question) bool { return true })
			return err
		}},
	} {
		if err := c.read(most); err != nil {
			t.Errorf("%s, at the limit: %v", name, err)
		}
		if err := c.read(most + 1); err == nil || !strings.Contains(err.Error(), c.past.Error()) {
			t.Errorf("%s, past it: %v", name, err)
		}
	}
}
