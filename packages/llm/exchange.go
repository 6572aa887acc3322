package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// exchange is one request and its reply, by whichever face.
type exchange struct {
	*gate
	endpoint
	query  string
	header http.Header
	// begin is called before the first write.
	begin func(status int, h http.Header)
	write func([]byte) error

	body  body
	asked sentRequest
	reply api.Reply
	begun bool
	// These are for the audit line.
	status, secrets int
	tokens          int64
	estimated       bool
}

var errStalled = errors.New("stalled")

// sentRequest is what is kept of a request once its body has been sent.
type sentRequest struct {
	model  string
	stream bool
	tools  []string
	size   int
	// most is the most tokens that it can cost, or 0.
	most int64
}

// run reads the body and carries the exchange out. What was spent is counted however it ends.
func (x *exchange) run(ctx context.Context, from io.Reader, length int64, setDeadline func(time.Time) error) error {
	x.body.room = &x.room
	defer x.body.leave()
	if err := x.body.read(ctx, from, length, setDeadline); err != nil {
		return err
	}
	if x.method != http.MethodPost {
		x.body.free()
	} else if err := x.prepare(); err != nil {
		return err
	}
	if x.free {
		_, err := x.send(ctx)
		return err
	}
	settle, err := x.rules.Admit(ctx, x.lane, x.asked.most)
	if err != nil {
		return err
	}
	defer func() { settle(x.tokens) }()
	spent, err := x.send(ctx)
	if spent {
		x.tokens, x.estimated = x.reply.Tokens(x.asked.size)
	}
	return err
}

// prepare holds the body to the rows, and makes it the one to send.
func (x *exchange) prepare() error {
	x.parsing.Lock()
	defer x.parsing.Unlock()
	request, err := api.ParseRequest(x.body.text)
	if err != nil {
		return wire.Reject(http.StatusBadRequest, "%v", err)
	}
	x.asked = sentRequest{model: request.Model, stream: request.Stream}
	if err := x.rules.Check(x.lane, request); err != nil {
		return err
	}
	offline, err := x.rules.CheckReach(request)
	if err != nil {
		return err
	} else if offline {
		x.toldOffline.Do(func() {
			x.audit(audit.Entry{
				Subject: policy.RoleApp, Op: "call", Resource: "live web search", Status: http.StatusForbidden,
				Reason: "the provider's search reads only its index, and opens no page; " + rules.AnyHostHint("web_search"),
			})
		})
	}
	redactor := x.standIns.Redactor()
	x.body.text, err = request.Redacted(redactor)
	x.secrets, x.asked.size, x.asked.most = redactor.New, len(x.body.text), request.MaxTokens(x.format, len(x.body.text))
	for _, t := range request.Tools() {
		x.asked.tools = append(x.asked.tools, t.Names...)
	}
	return err
}

// send reports whether the model may have run.
func (x *exchange) send(ctx context.Context) (spent bool, err error) {
	upstream, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(x.rules.Wait, func() { cancel(errStalled) })
	defer stall.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(upstream), errStalled) {
			err = wire.Verdict{Allowed: true, Status: http.StatusGatewayTimeout, Reason: fmt.Sprintf("the upstream was silent for %v", x.rules.Wait)}
		}
	}()
	reply, err := x.target.Send(upstream, Request{API: x.format.API(), Method: x.method, Path: x.path, Query: x.query, Header: forwardedHeaders(x.header), Body: &x.body, Length: int64(x.asked.size)})
	if err != nil {
		_, unsent := errors.AsType[wire.Verdict](err)
		return !unsent, err
	}
	defer reply.Body.Close()
	x.status, x.reply.Format = reply.Status, x.format
	return reply.Status < http.StatusMultipleChoices, x.relay(ctx, reply, &stallReader{reply.Body, stall, x.rules.Wait})
}

// resource is what the audit line names.
func (x *exchange) resource() string {
	if x.asked.model == "" {
		return x.lane + x.path
	}
	return x.lane + "/" + x.asked.model
}

// verdictOf words a failure for the app and the log.
func verdictOf(err error) wire.Verdict {
	v, ok := errors.AsType[wire.Verdict](err)
	if !ok {
		v = wire.Verdict{Allowed: true, Status: http.StatusBadGateway, Reason: "the upstream failed: " + err.Error()}
	}
	v.Reason, v.Hint = secrets.Mask(v.Reason), secrets.Mask(v.Hint)
	return v
}
