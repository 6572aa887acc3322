package netsite_test

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var validSites = map[string]string{
	"example.com":              "tls example.com:443",
	"Example.COM.":             "tls example.com:443",
	"example.com:443":          "tls example.com:443",
	"example.com:80":           "http example.com:80",
	"example.com:8443":         "tcp example.com:8443",
	"HTTPS://example.com/":     "tls example.com:443",
	"https://example.com:8443": "tls example.com:8443",
	"http://example.com":       "http example.com:80",
	"ws://example.com:443":     "http example.com:443",
	"ssh://example.com":        "tcp example.com:22",
	"ssh://example.com:443":    "tcp example.com:443",
	"*.example.com":            "tls *.example.com:443",
	"xn--bcher-kva.example":    "tls xn--bcher-kva.example:443",
	"my_db:5432":               "tcp my_db:5432",
	"localhost:65535":          "tcp localhost:65535",
	"192.0.2.1":                "tls 192.0.2.1:443",
	"[2001:DB8:0::1]":          "tls [2001:db8::1]:443",
	"[::1]:8080":               "tcp [::1]:8080",
	"[::ffff:192.0.2.1]:22":    "tcp 192.0.2.1:22",
}

func TestParse(t *testing.T) {
	for text, want := range validSites {
		if site, err := netsite.Parse(text); err != nil || site.Row().String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, site.Row(), err, want)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "not a host name",
		"a..b":                           "not a host name",
		"a b":                            "not a host name",
		"a\n":                            "not a host name",
		strings.Repeat("a", 64):          "not a host name",
		strings.Repeat("a.", 127) + "aa": "longer than 253",
		"*":                              "wildcard only at its start",
		"a.*.com":                        "wildcard only at its start",
		"*example.com":                   "wildcard only at its start",
		"ftp://example.com":              "unknown scheme",
		"://example.com":                 "unknown scheme",
		"example.com/a":                  "has a path",
		"example.com?a":                  "has a query",
		"git@example.com":                "user name",
		"example.com:":                   "needs a port",
		"example.com:0":                  "needs a port",
		"example.com:65536":              "needs a port",
		"::1":                            "needs brackets",
		"[fe80::1%eth0]":                 "no valid IPv6",
		"[::1:80":                        "no valid IPv6",
		"bücher.example":                 "outside ASCII",
		"g\u0130thub.com":                "outside ASCII", // lower-cases to "i"
		"\u212aernel.org":                "outside ASCII", // lower-cases to "k"
		"2130706433":                     "neither a host name nor an address",
		"127.1":                          "neither a host name nor an address",
		"0x7f000001":                     "neither a host name nor an address",
		"010.0.0.1":                      "neither a host name nor an address",
	} {
		if site, err := netsite.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, %v; want an error with %q", text, site, err, want)
		}
	}
}

func TestRowSite(t *testing.T) {
	site, err := netsite.Of(policy.Row{Resource: "*:443", Op: netsite.OpTCP})
	if want := (netsite.Site{Host: "*", Port: 443, Op: netsite.OpTCP}); err != nil || site != want {
		t.Errorf("got %+v, %v", site, err)
	}
	for _, row := range []policy.Row{
		{Resource: "*:443", Op: policy.OpAny}, {Resource: "example.com", Op: netsite.OpTLS}, {Resource: "a b:443", Op: netsite.OpTLS},
	} {
		if site, err := netsite.Of(row); err == nil {
			t.Errorf("%v was read as %+v", row, site)
		}
	}
}

func FuzzParseSite(f *testing.F) {
	for text := range validSites {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		site, err := netsite.Parse(text)
		if err != nil {
			return
		}
		if again, err := netsite.Parse(site.String()); err != nil || again != site {
			t.Errorf("%+v is written %q, and read as %+v, %v", site, site, again, err)
		}
		if again, err := netsite.Of(site.Row()); err != nil || again != site {
			t.Errorf("%+v has the row %v, read as %+v, %v", site, site.Row(), again, err)
		}
	})
}
