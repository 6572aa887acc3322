package netdoor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// defaultDeny is the row of a refusal that no row covers.
const defaultDeny = "built-in: default deny"

// maxAwaitedBody is the longest body that a refusal waits for.
const maxAwaitedBody = 64 << 10

// refusal is why a connection or a request goes no further.
type refusal struct {
	status            int
	reason, row, hint string
	// path is for the audit line, if it was the cause and is safe to show.
	path string
}

func (r *refusal) Error() string { return r.reason }

// asRefusal returns the refusal or the verdict in err, or nil.
func asRefusal(err error) *refusal {
	if no, ok := errors.AsType[*refusal](err); ok {
		return no
	}
	if v, ok := errors.AsType[door.Verdict](err); ok && !v.Allowed {
		return &refusal{status: cmp.Or(v.Status, http.StatusForbidden), reason: v.Reason, row: v.Row}
	}
	return nil
}

func unreachable(grant sitetable.Grant, err error) *refusal {
	cause := strings.ReplaceAll(err.Error(), "\n", "; ")
	return &refusal{status: http.StatusBadGateway, reason: "the site is unreachable: " + cause, row: grant.Row()}
}

// permit narrows a grant to a protocol.
func permit(grant sitetable.Grant, op policy.Op) (sitetable.Grant, *refusal) {
	if narrower := grant.Speaking(op); narrower.Allowed() {
		return narrower, nil
	}
	if !grant.Allowed() {
		return grant, noRow(grant, op)
	}
	spoken := map[policy.Op]string{netsite.OpTLS: "TLS", netsite.OpHTTP: "plain HTTP", netsite.OpTCP: "another protocol"}[op]
	return grant, &refusal{status: http.StatusForbidden, reason: "the row does not allow " + spoken, row: grant.Row(), hint: grant.Host.Hint(grant.Port, op)}
}

func noRow(grant sitetable.Grant, op policy.Op) *refusal {
	return &refusal{status: http.StatusForbidden, reason: "no row allows " + grant.Resource(), row: defaultDeny, hint: grant.Host.Hint(grant.Port, op)}
}

// reachable keeps the addresses that a grant reaches, of one or more.
func reachable(grant sitetable.Grant, addresses []netip.Addr) ([]netip.Addr, *refusal) {
	var kept []netip.Addr
	nearest := addresses[0]
	for _, addr := range addresses {
		addr = addr.Unmap()
		if grant.At(addr).Allowed() {
			kept = append(kept, addr)
		} else if netclass.Classify(addr) < netclass.Classify(nearest) {
			nearest = addr
		}
	}
	if kept == nil {
		reason := fmt.Sprintf("the address %s is %s", sitetable.HostAt(nearest), netclass.Classify(nearest))
		return nil, &refusal{status: http.StatusForbidden, reason: reason, row: grant.Row(), hint: grant.HintFor(nearest)}
	}
	return kept, nil
}

// misnamed has no hint: no flag lets a connection to one site speak for another.
func misnamed(grant sitetable.Grant, field, name string) *refusal {
	reason := fmt.Sprintf("the %s %s is not %s", field, quote(name), grant.Host)
	return &refusal{status: http.StatusForbidden, reason: reason, row: grant.Row()}
}

// quote makes the app's text safe to show.
func quote(text string) string { return strconv.QuoteToASCII(text[:min(len(text), 255)]) }

// verdict counts a target's failure as allowed, as every door does.
func (r *refusal) verdict() door.Verdict {
	return door.Verdict{Allowed: r.status == http.StatusBadGateway, Status: r.status, Reason: r.reason, Row: r.row, Hint: r.hint}
}

func (r *refusal) body() []byte {
	body, _ := json.Marshal(r.verdict(), jsontext.AllowInvalidUTF8(true)) // nothing else about a verdict can fail
	return body
}

// write answers a request that net/http has read.
func (r *refusal) write(w http.ResponseWriter, request *http.Request) {
	if request.ProtoMajor == 1 && request.ContentLength != 0 {
		w.Header().Set("Connection", "close") // the rest of the body is not wanted
	}
	// HTTP/2 resets a stream whose body is still on its way, and curl 7 then loses the answer.
	if request.ProtoMajor == 2 && r.status == http.StatusForbidden && request.ContentLength > 0 && request.ContentLength <= maxAwaitedBody &&
		http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, request.Body)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = w.Write(append(r.body(), '\n')) // the client may be gone
}

// response is the refusal in HTTP/1.
func (r *refusal) response() []byte {
	body := r.body()
	const head = "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
	return fmt.Appendf(nil, head+"%s\n", r.status, http.StatusText(r.status), len(body)+1, body)
}
