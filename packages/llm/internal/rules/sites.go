package rules

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const sitesRow = "built-in: the provider reaches only the app's sites"

// CheckReach holds what the provider would fetch or connect to, to the app's sites.
// It takes a live search offline, and says if it did.
func (s *Set) CheckReach(r *api.Request) (offline bool, _ error) {
	for _, reach := range r.Reaches() {
		var err error
		switch {
		case reach.Tool != "" && s.allowsAnyHost(reach.Tool):
		case reach.URL != "":
			err = s.checkURL(reach)
		case reach.Domain != "":
			err = s.checkDomain(reach)
		case r.TakeOffline(reach):
			offline = true
		default:
			err = wire.Deny(sitesRow, "the provider runs the tool %.64q, and the door cannot tell which hosts it reaches; %s", reach.Tool, AnyHostHint(reach.Tool))
		}
		if err != nil {
			return false, err
		}
	}
	return offline, nil
}

// AnyHostHint names the row that lets a tool of the provider's reach any host.
func AnyHostHint(tool string) string {
	return fmt.Sprintf("to let it reach any host, add the row model.provider_tools: [%.64s]", tool)
}

// allowsAnyHost reports whether a row lets a tool reach any host. Unlike the door's other rows, these add up.
func (s *Set) allowsAnyHost(tool string) bool {
	return slices.ContainsFunc(s.byOp[llmrules.OpProviderTools], func(row policy.Row) bool { return slices.Contains(row.Where.Names, tool) })
}

func (s *Set) checkURL(reach api.Reach) error {
	scheme, rest, _ := strings.Cut(reach.URL, "://")
	rest, _, _ = strings.Cut(rest, "#")
	rest, _, _ = strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	want, err := netsite.Parse(scheme + "://" + authority)
	// URL parsers differ over a backslash, and drop tabs and line breaks.
	unclear := strings.ContainsFunc(reach.URL, func(c rune) bool { return c < ' ' || c == '\\' }) || netsite.HasDotSegment(path)
	if err != nil || unclear || want.Op == netsite.OpTCP || strings.Contains(want.Host, "*") {
		return wire.Deny(sitesRow, "the provider would fetch something that is no plain http:// or https:// URL")
	} else if kind := secrets.Find([]byte(reach.URL)); kind != "" {
		return wire.Deny(sitesRow, "the provider would fetch a URL that has a secret in it (%s)", kind).WithHint("send the content itself")
	}
	if row, ok := s.reaches(want, "/"+path, reach.Read); !ok {
		return wire.Deny(row, "the provider would connect to %s, which the app's sites do not allow it", want).WithHint("--sites " + want.String())
	}
	return nil
}

func (s *Set) checkDomain(reach api.Reach) error {
	host, _, _ := strings.Cut(reach.Domain, "/")
	want, err := netsite.Parse("https://" + host)
	if err != nil || strings.Contains(host, "*") {
		return wire.Deny(sitesRow, "the tool %.64q allows %.64q, which is no domain", reach.Tool, reach.Domain)
	}
	beneath := want
	beneath.Host = "*." + want.Host
	for _, site := range []netsite.Site{want, beneath} {
		if row, ok := s.reaches(site, "", reach.Read); !ok {
			return wire.Deny(row, "the provider's tool %.64q would connect to %s and its subdomains, which the app's sites do not allow it", reach.Tool, want).
				WithHint(fmt.Sprintf("--sites %s,%s", want, beneath))
		}
	}
	return nil
}

// reaches reports whether the provider may request a path of a site, or with "" any
// path. No door sees those requests, so a row that would count or measure them refuses.
func (s *Set) reaches(want netsite.Site, path string, read bool) (refusedBy string, ok bool) {
	for _, row := range s.sites {
		site, err := netsite.Of(row)
		if err != nil || site.Port != want.Port || site.Op != want.Op && site.Op != netsite.OpTCP {
			continue
		}
		w := *cmp.Or(row.Where, new(policy.Where))
		held := policy.Where{Methods: w.Methods, Secret: w.Secret}
		if read { // a GET has no body
			held.MaxBytes, held.Total = w.MaxBytes, w.Total
		}
		covers, onPath := coversHost(site.Host, want.Host), site.CoversPath(path)
		if overlaps := covers || coversHost(want.Host, site.Host); overlaps && (onPath || path == "") && !reflect.DeepEqual(w, held) {
			return row.String(), false
		}
		// A row that binds a secret grants nothing.
		ok = ok || covers && onPath && w.Secret == "" && (w.Methods == nil || read && slices.Contains(w.Methods, http.MethodGet))
	}
	return sitesRow, ok
}

// coversHost reports whether a row's host has every host that another stands for.
func coversHost(pattern, host string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	if addr, err := netip.ParseAddr(host); err == nil && wildcard {
		return suffix == "" && netclass.Classify(addr) == netclass.Public
	}
	return pattern == host || wildcard && host != "localhost" && strings.HasSuffix(host, suffix)
}
