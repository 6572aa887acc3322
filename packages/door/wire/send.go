package wire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/go-json-experiment/json"
)

// ErrNotUTF8 means that an [Outgoing] was not sent, since JSON cannot carry it.
var ErrNotUTF8 = errors.New("a header or the query is not UTF-8")

// Outgoing is an HTTP request for the net door to make.
type Outgoing struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

// Tunnel asks the net door for a stream to "host:port". A refusal is a [Verdict].
func (c *Client) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	body, err := json.Marshal(map[string]string{"method": http.MethodConnect, "url": "tcp://" + address})
	if err != nil {
		return nil, err
	}
	return c.Upgrade(ctx, http.MethodPost, "/v0/fetch", body)
}

// Send has the net door make a request, with a body of that length, which is read once. It
// returns the door's own answer, which the caller gives to [ReadSent] and closes.
func (c *Client) Send(ctx context.Context, o Outgoing, body io.Reader, length int64) (*http.Response, error) {
	line, err := json.Marshal(&o)
	if err != nil {
		return nil, ErrNotUTF8
	}
	line = append(line, '\n')
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://localhost/v0/send", io.MultiReader(bytes.NewReader(line), body))
	if err != nil {
		return nil, err
	}
	request.ContentLength = int64(len(line)) + length
	return c.transport.RoundTrip(request)
}

// ReadSent returns the site's response, as it comes, or the net door's [Verdict].
// It reads from body, which is the answer's own or a filter of it. Closing the
// response closes the answer.
func ReadSent(answer *http.Response, body io.Reader) (*http.Response, error) {
	if answer.StatusCode != http.StatusOK {
		v := ReadVerdict(answer.StatusCode, body)
		v.Reason = "the " + SitesDoor + " door: " + v.Reason
		return nil, v
	}
	rest := bufio.NewReader(body)
	line, err := rest.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	var head struct {
		Status  int         `json:"status"`
		Headers http.Header `json:"headers"`
	}
	if err := json.Unmarshal(line, &head); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: head.Status, Header: head.Headers, ContentLength: -1, Body: struct {
		io.Reader
		io.Closer
	}{rest, answer.Body}}, nil
}
