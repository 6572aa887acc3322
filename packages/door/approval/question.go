// Package approval lets a request wait for the person.
//
// A [Queue] holds a session's open questions and listens on a Unix socket in the
// session's folder, which no sandbox shows. [Pending] and [Answer] are the other
// end. Anything but an explicit yes in time is a denial.
package approval

import (
	"fmt"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	defaultWait = time.Minute
	maxWait     = 24 * time.Hour
)

// Question asks the person about one request.
type Question struct {
	// ID is given by whoever carries the question, and names it in the answer.
	ID int64 `json:"id"`
	// Role is the node that asks, and Subject the role that made the request.
	Role     string    `json:"role,omitzero"`
	Subject  string    `json:"subject"`
	Op       policy.Op `json:"op"`
	Resource string    `json:"resource"`
	Row      string    `json:"row,omitzero"`
	// Detail describes the content. It is shown to the person and never logged.
	Detail string `json:"detail,omitzero"`
	// Seconds is how long the request waits: 60 unless set, and a day at most.
	Seconds int64 `json:"seconds,omitzero"`
	// Recurring says that the same question will come again, and so can be answered
	// for the rest of the session.
	Recurring bool `json:"recurring,omitzero"`
}

// Wait returns how long the question stays open.
func (q Question) Wait() time.Duration {
	if q.Seconds <= 0 {
		return defaultWait
	}
	return time.Duration(min(q.Seconds, int64(maxWait/time.Second))) * time.Second
}

// String is the question on one line that is safe on a terminal.
func (q Question) String() string {
	line := fmt.Sprintf("%s asks %s to %s %s", q.Subject, q.Role, q.Op, q.Resource)
	if q.Detail != "" {
		line += ": " + q.Detail
	}
	return text.Plain(line)
}

// Clipped returns q with every field valid UTF-8 and of bounded length.
func (q Question) Clipped() Question {
	q.Op = policy.Op(text.Clip(string(q.Op), 128))
	for _, field := range []*string{&q.Role, &q.Subject, &q.Resource, &q.Row, &q.Detail} {
		*field = text.Clip(*field, 4096)
	}
	return q
}
