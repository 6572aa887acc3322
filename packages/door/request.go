package door

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Handler answers one route. An error that is or wraps a [Verdict] is sent as that
// verdict; any other means that the target failed, and is a 502.
type Handler func(ctx context.Context, r *Request) (Reply, error)

// Request is a request that fits the contract.
type Request struct {
	// Subject is the peer's role.
	Subject string
	Op      policy.Op
	// Path is the decoded text of the route's {path}. It has not been cleaned.
	Path  string
	Query url.Values
	// JSON is the body of a route that has a schema, which it fits.
	JSON []byte
	// Body is a raw body, of Length bytes, or -1 if that is not known. Its errors
	// are verdicts on a peer that is too slow or sends too much.
	Body   io.Reader
	Length int64
	// Resource is what the audit line names: "/" and Path, or the URL's path if the
	// route has none. A handler may change it.
	Resource string
	// Tokens and Secrets are for a handler to set, and go to the audit line.
	Tokens  int64
	Secrets int
}

// Reply is a successful answer.
type Reply struct {
	Status      int
	ContentType string
	// Body, if set, has Size bytes. It is closed if it is an [io.Closer].
	Body io.Reader
	// Size also goes to the audit line. Without a Body it is what was stored. With
	// -1 the length is unknown, and each piece of the Body is sent as it is read.
	Size int64
	// Stream, in place of Body, writes the answer at whatever pace the peer reads.
	Stream func(io.Writer) error
	// Tunnel, in place of Body, is joined to the peer's connection, and then closed.
	Tunnel net.Conn
}

// JSON returns a reply that holds value.
func JSON[T any](status int, value T) (Reply, error) {
	text, err := json.Marshal(&value)
	text = append(text, '\n')
	return Reply{Status: status, ContentType: "application/json", Body: bytes.NewReader(text), Size: int64(len(text))}, err
}
