//go:build linux

package proxy

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const pair = "ada:p@ss/word-5d1c"

// companyProxy dials nothing: it answers as a site that speaks first would. Its
// pages echo the credentials, as some proxies' do.
func companyProxy(w http.ResponseWriter, r *http.Request) {
	switch given := r.Header.Get("Proxy-Authorization"); {
	case given != "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)):
		http.Error(w, given, http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(conn, "HTTP/1.0 200 Connection established\r\n\r\ngreetings from ", r.RequestURI)
		conn.Close()
	default:
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, "forwarded ", r.RequestURI, " ", given)
	}
}

func behind(t *testing.T, server *httptest.Server, secret string) *doortest.Node {
	t.Cleanup(server.Close)
	var web nethost.Web
	if server.TLS != nil {
		web.Roots = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	}
	return doortest.Start(t, Door(), doortest.Options{Extra: must(startup.NewExtra(nethost.Config{Web: web})), Secrets: map[string]string{"PROXY": secret}, Rows: []policy.Row{
		{Resource: "mail.test:25", Op: netsite.OpTCP}, {Resource: "plain.test:80", Op: netsite.OpHTTP},
		{Resource: server.URL, Op: netsite.OpProxy, Where: &policy.Where{Secret: "PROXY"}},
	}})
}

func talk(node *doortest.Node, request string) string {
	conn := must(net.Dial("tcp", node.Listen(policy.FaceProxy)))
	defer conn.Close()
	fmt.Fprint(conn, request)
	return string(must(io.ReadAll(conn)))
}

func TestThroughAProxy(t *testing.T) {
	const connect, get = "CONNECT mail.test:25 HTTP/1.1\r\n\r\n", "GET http://plain.test/a|b HTTP/1.1\r\nHost: plain.test:8080\r\nConnection: close\r\n\r\n"
	for name, start := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		for secret, want := range map[string][2]string{
			pair: {"greetings from mail.test:25", "forwarded http://plain.test:80/a|b Basic ****"},
			"http://ada:p%40ss%2Fword-5d1c@proxy.test:3128": {"greetings from mail.test:25", "forwarded"},
			"ada:wrong-5d1c": {"the proxy answered 407", "the proxy answered 407"},
			"no-colon-5d1c":  {"neither user:password", "neither user:password"},
		} {
			node := behind(t, start(http.HandlerFunc(companyProxy)), secret)
			tunnel, plain := talk(node, connect), talk(node, get)
			all := fmt.Sprint(tunnel, plain, node.Stop())
			if !strings.Contains(tunnel, want[0]) || !strings.Contains(plain, want[1]) || strings.Contains(all, "5d1c") || strings.Contains(all, "YWRh") {
				t.Errorf("%s with %s: %s", name, secret, all)
			}
		}
	}
}

func TestTRACEDoesNotReachTheProxy(t *testing.T) {
	node := behind(t, httptest.NewServer(http.HandlerFunc(companyProxy)), pair)
	for method, want := range map[string]string{"TRACE": "403 Forbidden", "OPTIONS": "forwarded"} {
		if got := talk(node, method+" http://plain.test/ HTTP/1.1\r\nHost: plain.test\r\nConnection: close\r\n\r\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", method, got)
		}
	}
}

func TestWhatTheProxyCarries(t *testing.T) {
	for _, tt := range []struct {
		entry, host string
		carried     bool
	}{
		{"corp.test", "corp.test", false}, {"corp.test", "a.corp.test", false}, {"corp.test", "acorp.test", true},
		{".Corp.test", "a.corp.test", false}, {"*.corp.test", "a.corp.test", false}, {"*", "a.test", false},
		{"corp.test:443", "corp.test", false}, {"corp.test:8443", "corp.test", true},
		{"10.0.0.0/8", "10.1.2.3", false}, {"10.0.0.0/8", "192.0.2.1", true}, {"10.0.0.0/8", "a.test", true},
		{"fd12::1", "fd12::1", false}, {"[fd12::1]:443", "fd12::1", false}, {"0.1", "192.0.0.1", true},
		{".", "a.test", true}, {"corp.test", "127.0.0.5", false},
	} {
		address, _ := netip.ParseAddr(tt.host)
		g := gateway{at: netsite.Site{Host: "proxy.test"}, exempt: []exemption{parseExemption(tt.entry)}}
		if g.Carries(tt.host, address, 443) != tt.carried {
			t.Errorf("with %s exempt, %s: want carried=%t", tt.entry, tt.host, tt.carried)
		}
	}
}

func TestRowsThatCannotBeHeld(t *testing.T) {
	good := policy.Row{Resource: "http://localhost:3128", Op: netsite.OpProxy}
	doortest.Start(t, Door(), doortest.Options{Rows: []policy.Row{good}})
	for _, rows := range [][]policy.Row{
		{good, good},
		{{Resource: "http://ada:hunter2@localhost:3128", Op: netsite.OpProxy}},
		{{Resource: good.Resource, Op: netsite.OpProxy, Where: &policy.Where{Approval: true}}},
		{good, {Subject: "llm", Resource: "a.test", Op: netsite.OpNoProxy}},
	} {
		if _, err := doortest.Try(t, Door(), doortest.Options{Rows: rows}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: %v", rows, err)
		}
	}
}
