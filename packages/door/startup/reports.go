package startup

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
)

// maxQuestions bounds what a node can make the launcher hold. It is above what a
// queue takes, so that a node within the protocol never meets it.
const maxQuestions = 4 * approval.MaxPending

// read delivers the node's lines. A node that breaks the protocol could no longer
// be audited, so it is told to exit and its output is closed.
func (l *Link) read() {
	defer close(l.drained)
	lines := scanLines(l.ours.Stdout, maxReport)
	var err error
	for err == nil && lines.Scan() {
		err = l.deliver(lines.Bytes())
	}
	if err == nil {
		err = lines.Err()
	}
	if err != nil && !errors.Is(err, os.ErrClosed) {
		l.audit(audit.Entry{Op: "startup", Reason: "the node broke the start-up protocol and was told to exit: " + err.Error()})
	}
	l.hangUp()
	_ = l.ours.Stdout.Close()
}

func (l *Link) deliver(line []byte) error {
	var r report
	switch {
	case json.Unmarshal(line, &r) != nil:
		return errors.New("a line of its output is not a report")
	case r.Audit != nil:
		l.audit(*r.Audit)
	case r.Ask != nil:
		return l.ask(*r.Ask)
	case r.Withdraw != nil:
		l.withdraw(*r.Withdraw)
	default:
		return errors.New("a line of its output has none of audit, ask and withdraw")
	}
	return nil
}

func (l *Link) audit(e audit.Entry) {
	e.Time, e.Role = time.Now(), l.role
	if l.events.Audit != nil {
		l.auditMu.Lock()
		defer l.auditMu.Unlock()
		l.events.Audit(e.Clipped())
	}
}

func (l *Link) ask(q approval.Question) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.questions[q.ID] != nil || len(l.questions) >= maxQuestions {
		return errors.New("it repeated a question's id, or has too many open")
	}
	ctx, cancel := context.WithTimeout(l.ctx, q.Wait())
	l.questions[q.ID] = cancel
	q.Role = l.role
	go func() {
		defer cancel()
		allow := l.events.Ask != nil && l.events.Ask(ctx, q.Clipped())
		select {
		case l.answers <- answer{q.ID, allow}:
		case <-l.ctx.Done():
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.questions, q.ID)
	}()
	return nil
}

func (l *Link) withdraw(id int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cancel := l.questions[id]; cancel != nil {
		cancel()
	}
}
