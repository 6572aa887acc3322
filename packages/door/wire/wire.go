// Package wire is what both ends of an edge share: a node's hello, the verdict
// on a request, and a client.
package wire

import (
	"fmt"
	"net/http"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Hello is the answer to GET /v0/hello.
type Hello struct {
	PBP int `json:"pbp"`
	// Name is the node's, such as "sharness.echo.plain", and Door its vocabulary's.
	Name    string      `json:"name"`
	Door    string      `json:"door"`
	Accepts policy.Hash `json:"accepts"`
	Emits   policy.Hash `json:"emits,omitzero"`
	Mode    policy.Mode `json:"mode,omitzero"`
	Targets []Target    `json:"targets"`
}

// Target is where a door sends.
type Target struct {
	Name string      `json:"name"`
	Mode policy.Mode `json:"mode"`
}

// Verdict is the decision on a request, and the body of every answer that is not
// a success. The zero value denies. A handler returns one as its error.
type Verdict struct {
	// Allowed is true when the rows let a request through and it then failed,
	// as on a file that does not exist.
	Allowed bool   `json:"allowed"`
	Status  int    `json:"status"`
	Reason  string `json:"reason"`
	// Row names the row or built-in rule that refused.
	Row string `json:"row"`
	// Hint says what would be allowed, or what would allow this.
	Hint string `json:"hint,omitzero"`
	// Detail may quote the request's body, so it goes to the caller and never to the log.
	Detail string `json:"detail,omitzero"`
}

// Deny returns a 403 that names a row.
func Deny(row, format string, args ...any) Verdict {
	return Verdict{Status: http.StatusForbidden, Row: row, Reason: fmt.Sprintf(format, args...)}
}

// Reject returns the verdict on a request that is malformed or outside the contract.
func Reject(status int, format string, args ...any) Verdict {
	return Verdict{Status: status, Reason: fmt.Sprintf(format, args...)}
}

// WithHint returns v with a hint.
func (v Verdict) WithHint(hint string) Verdict {
	v.Hint = hint
	return v
}

func (v Verdict) Error() string {
	if v.Row == "" {
		return v.Reason
	}
	return v.Reason + " (row: " + v.Row + ")"
}
