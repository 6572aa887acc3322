package netdoor

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/sharness-ai/sharness-go/packages/net/internal/relay"
	"github.com/sharness-ai/sharness-go/packages/net/internal/stream"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// carryHTTP checks every request of a connection, up to an upgrade. Through the
// proxy face, each names its own site.
func (v *visit) carryHTTP(proxy bool) {
	for {
		r, err := relay.ReadRequest(v.client, proxy)
		if err != nil {
			v.endHTTP(err)
			return
		}
		if proxy && r.Method == http.MethodConnect {
			v.connect(r)
			return
		}
		var no *refusal
		if proxy {
			if no = v.route(r); no == nil && v.inspects(v.grant, policy.OpHTTP) {
				v.inspect(r.Raw, true)
				return
			}
		}
		if no == nil {
			no = v.checkHost(r)
		}
		if no == nil {
			no = v.admit(policy.OpHTTP)
		}
		if no != nil {
			v.refuse(no)
			return
		}
		if switched, err := v.link.Send(r); err != nil {
			if errors.Is(err, relay.ErrMalformed) { // the server has the head, so the answer is its to give
				v.record(v.malformed(err))
			}
			v.link.Finish(err)
			return
		} else if switched {
			v.link.Tunnel()
			return
		}
	}
}

func (v *visit) checkHost(r *relay.Request) *refusal {
	switch host := v.grant.Host; {
	case r.Method == http.MethodConnect:
		return &refusal{status: http.StatusForbidden, reason: "a site cannot be used as a proxy", row: v.grant.Row()}
	case r.Authority != "" && !host.Answers(r.Authority):
		return misnamed(v.grant, "URL's host", r.Authority)
	case !host.Answers(r.Host):
		return misnamed(v.grant, "Host", r.Host)
	}
	return nil
}

func (v *visit) malformed(err error) *refusal {
	return &refusal{status: http.StatusBadRequest, reason: err.Error(), row: v.grant.Row()}
}

func (v *visit) endHTTP(err error) {
	switch {
	case errors.Is(err, relay.ErrMalformed):
		v.refuse(v.malformed(err))
	case v.link == nil, errors.Is(err, stream.ErrTooLong), errors.Is(err, os.ErrDeadlineExceeded):
		v.refuse(v.unreadable("the request's head", err))
	case errors.Is(err, io.EOF):
		v.link.Finish(nil)
	default:
		v.link.Finish(err)
	}
}
