package netdoor

import (
	"fmt"
	"net/http"
	"net/netip"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/net/internal/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// defaultDeny is the row of a refusal that no row covers.
const defaultDeny = "built-in: default deny"

// refusal is why a connection or a request goes no further.
type refusal struct {
	status            int
	reason, row, hint string
}

// permit narrows a grant to a protocol.
func permit(grant rules.Grant, op policy.Op) (rules.Grant, *refusal) {
	if narrower := grant.Speaking(op); narrower.Allowed() {
		return narrower, nil
	}
	if !grant.Allowed() {
		return grant, noRow(grant, op)
	}
	spoken := map[policy.Op]string{policy.OpTLS: "TLS", policy.OpHTTP: "plain HTTP", policy.OpTCP: "another protocol"}[op]
	return grant, &refusal{http.StatusForbidden, "the row does not allow " + spoken, grant.Row(), grant.Host.Hint(grant.Port, op)}
}

func noRow(grant rules.Grant, op policy.Op) *refusal {
	return &refusal{http.StatusForbidden, "no row allows " + grant.Resource(), defaultDeny, grant.Host.Hint(grant.Port, op)}
}

// reachable keeps the addresses that a grant reaches, of one or more.
func reachable(grant rules.Grant, addresses []netip.Addr) ([]netip.Addr, *refusal) {
	var kept []netip.Addr
	nearest := addresses[0]
	for _, addr := range addresses {
		if addr = addr.Unmap(); grant.At(addr).Allowed() {
			kept = append(kept, addr)
		} else if rules.Classify(addr) < rules.Classify(nearest) {
			nearest = addr
		}
	}
	if kept == nil {
		reason := fmt.Sprintf("the address %s is %s", rules.HostAt(nearest), rules.Classify(nearest))
		return nil, &refusal{http.StatusForbidden, reason, grant.Row(), grant.HintFor(nearest)}
	}
	return kept, nil
}

// misnamed has no hint: no flag lets a connection to one site speak for another.
func misnamed(grant rules.Grant, field, name string) *refusal {
	reason := fmt.Sprintf("the %s %s is not %s", field, quote(name), grant.Host)
	return &refusal{status: http.StatusForbidden, reason: reason, row: grant.Row()}
}

// quote makes the app's text safe to show.
func quote(text string) string { return strconv.QuoteToASCII(text[:min(len(text), 255)]) }

// verdict counts a target's failure as allowed, as every door does.
func (r *refusal) verdict() door.Verdict {
	return door.Verdict{Allowed: r.status == http.StatusBadGateway, Status: r.status, Reason: r.reason, Row: r.row, Hint: r.hint}
}

// response is the refusal in HTTP.
func (r *refusal) response() []byte {
	body, _ := json.Marshal(r.verdict(), jsontext.AllowInvalidUTF8(true)) // nothing else about a verdict can fail
	const head = "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
	return fmt.Appendf(nil, head+"%s\n", r.status, http.StatusText(r.status), len(body)+1, body)
}
