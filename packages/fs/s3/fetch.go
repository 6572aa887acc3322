package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	// exchangeTimeout is for one request to the server and its whole answer.
	exchangeTimeout = 2 * time.Minute
	// maxAnswer is above a window of content, and above a page of the longest keys.
	maxAnswer = 8 << 20
)

// netDoorClient is the SDK's HTTP client. It has the net door make each request.
type netDoorClient struct{ net *door.Client }

func (t netDoorClient) Do(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(r.Context(), exchangeTimeout)
	defer cancel()
	o := wire.Outgoing{Method: r.Method, URL: r.URL.String(), Headers: map[string]string{}}
	for name, values := range r.Header {
		o.Headers[name] = strings.Join(values, ",")
	}
	delete(o.Headers, "Content-Length")
	answer, err := t.net.Send(ctx, o, cmp.Or[io.Reader](r.Body, http.NoBody), r.ContentLength)
	if errors.Is(err, wire.ErrNotUTF8) {
		return nil, notSent{err.Error()}
	} else if err != nil {
		return nil, lost{"the net door did not answer", ctx.Err() == nil}
	}
	defer answer.Body.Close()
	response, err := readWhole(answer)
	if v, refused := errors.AsType[wire.Verdict](err); refused {
		return nil, failureOf(answer.StatusCode, v.Reason, r.Header)
	} else if err != nil {
		return nil, lost{"the server's answer broke off", ctx.Err() == nil}
	}
	response.Request = r
	return response, nil
}

func readWhole(answer *http.Response) (*http.Response, error) {
	limited := &io.LimitedReader{R: answer.Body, N: maxAnswer + 1}
	response, err := wire.ReadSent(answer, limited)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err == nil && limited.N == 0 {
		err = errors.New("the answer is too large")
	}
	response.ContentLength, response.Body = int64(len(body)), io.NopCloser(bytes.NewReader(body))
	return response, err
}

// failureOf takes the net door's reason, which may quote a server that echoes the request.
func failureOf(status int, reason string, sent http.Header) error {
	_, scope, _ := strings.Cut(sent.Get("Authorization"), "Credential=")
	keyID, _, _ := strings.Cut(scope, "/")
	for _, secret := range []string{keyID, sent.Get("X-Amz-Security-Token")} {
		if secret != "" {
			reason = strings.ReplaceAll(reason, secret, "***")
		}
	}
	if status < http.StatusInternalServerError {
		return notSent{reason}
	}
	return lost{reason, true}
}
