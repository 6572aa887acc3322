package netsite_test

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
)

func TestASiteWithAPath(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://A.test/Docs/": "https://a.test/Docs", "https://a.test/": "a.test", "http://a.test:80/a%2Fb": "http://a.test/a%2Fb",
		"https://[::1]:8443/v/*/x:y@z": "https://[::1]:8443/v/*/x:y@z", "wss://*.a.test/ws": "https://*.a.test/ws",
	} {
		site, err := netsite.Parse(text)
		if back, _ := netsite.Of(site.Row()); err != nil || site.String() != want || back != site {
			t.Errorf("%s: got %s and %s, %v", text, site, back, err)
		}
	}
	for text, want := range map[string]string{
		"10.0.0.0/8": "must start with https://", "ssh://a.test/x": "must start with https://", "https://a.test/a?b": "query",
		"https://a.test/a/%2e%2e": `".."`, "https://a.test//a": "empty segment", "https://a.test/a*": "whole segment",
		"https://a.test/a b": "printable", "https://a.test/%zz": "printable", "https://u@a.test/a": "user name",
	} {
		if _, err := netsite.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestCoversPath(t *testing.T) {
	site := netsite.Site{Path: "/vault/*/Ab12"}
	for path, want := range map[string]bool{
		"/vault/read/Ab12": true, "/vault/read/Ab12/": true, "/v%61ult/write/Ab12/f": true, "/vault/read/Ab12/%zz": true,
		"/vault/read/ab12": false, "/vault/read/Ab123": false, "/vault//Ab12": false, "/vault/Ab12": false, "/vault/read": false,
		"/vault/read%2Fother/Ab12": false, "/vault/read%252Fother/Ab12": false, "/vault/read/Ab12%2Fx": false, "*": false, "": false,
	} {
		if site.CoversPath(path) != want || !(netsite.Site{}).CoversPath(path) {
			t.Errorf("%q: want %t", path, want)
		}
	}
}

func TestHasDotSegment(t *testing.T) {
	for path, want := range map[string]bool{
		"/a/..": true, "/./a": true, "/a/%2e./b": true, "/a/%252e%252E/b": true, "/a/%%32e/b": true, `/a\..\b`: true,
		"/a%5c..%2fb": true, "/a/..;x/b": true, "/a/..%00/b": true, "/a/..%20/b": true, "/a/..#": true,
		"/a/...": false, "/a/.b/c./..d": false, "/a%2Fb": false, "/%": false, "/a;../b": false,
	} {
		if netsite.HasDotSegment(path) != want {
			t.Errorf("%q: want %t", path, want)
		}
	}
}
