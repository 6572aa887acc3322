// Package audit writes, reads and verifies a session's log: one hash-chained
// JSON object per line, from an opening line to a closing one.
//
// The chain has no key. It shows a change made by anything that did not also
// recompute the later lines; what keeps the app from doing that is that it
// cannot reach the file.
package audit

import (
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	maxWord  = 128
	maxField = 4096
)

// Header opens a log.
type Header struct {
	Session string      `json:"session"`
	ID      string      `json:"id"`
	Policy  policy.Hash `json:"policy"`
	Command string      `json:"command,omitzero"`
}

// Entry is one verdict. It never holds a secret or a body.
type Entry struct {
	Time time.Time `json:"time,omitzero"`
	// Role is the node that decided, and Subject the role that asked.
	Role     string    `json:"role,omitzero"`
	Subject  string    `json:"subject,omitzero"`
	Op       policy.Op `json:"op,omitzero"`
	Resource string    `json:"resource,omitzero"`
	Allowed  bool      `json:"allowed"`
	Status   int       `json:"status,omitzero"`
	Reason   string    `json:"reason,omitzero"`
	Row      string    `json:"row,omitzero"`
	// Hint is the flag or row that would allow a refused request.
	Hint string `json:"hint,omitzero"`
	// Bytes is the size of the body that was stored or returned.
	Bytes int64 `json:"bytes,omitzero"`
	// Tokens is what a call of a model cost.
	Tokens int64 `json:"tokens,omitzero"`
	// Secrets counts those that this call was the first to keep from a model's provider.
	Secrets int `json:"secrets,omitzero"`
	// Peer is the SPIFFE ID at the other end of a call between machines.
	Peer string `json:"peer,omitzero"`
}

// Masked returns e without the secrets that a caller may have put in its request.
func (e Entry) Masked() Entry {
	e.Op = policy.Op(secrets.Mask(string(e.Op)))
	for _, field := range []*string{&e.Resource, &e.Reason, &e.Hint} {
		*field = secrets.Mask(*field)
	}
	return e
}

// Clipped returns e with every field valid UTF-8 and of bounded length.
func (e Entry) Clipped() Entry {
	e.Role = text.Clip(e.Role, maxWord)
	e.Subject = text.Clip(e.Subject, maxWord)
	e.Op = policy.Op(text.Clip(string(e.Op), maxWord))
	for _, field := range []*string{&e.Resource, &e.Reason, &e.Row, &e.Hint, &e.Peer} {
		*field = text.Clip(*field, maxField)
	}
	return e
}

// String is the entry without its time, on one line that is safe on a terminal.
func (e Entry) String() string {
	verdict := "refused"
	if e.Allowed {
		verdict = "allowed"
	}
	line := strings.Join(strings.Fields(strings.Join([]string{verdict, e.Role, e.Subject, string(e.Op)}, " ")), " ")
	for _, part := range []struct{ before, text, after string }{
		{" ", e.Resource, ""}, {": ", e.Reason, ""}, {" [row: ", e.Row, "]"}, {" [hint: ", e.Hint, "]"},
	} {
		if part.text != "" {
			line += part.before + part.text + part.after
		}
	}
	return text.Plain(line)
}
