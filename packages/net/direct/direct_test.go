//go:build linux

package direct

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestMain(m *testing.M) { doortest.Main(m, Door()) }

func TestVectors(t *testing.T) { doortest.ConformTarget(t, Door()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestResolveUsesTheHostsFiles(t *testing.T) {
	nowhere := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no server") }
	n := netdoor.Network{Resolver: &net.Resolver{PreferGo: true, Dial: nowhere}}
	if found, err := n.Resolve(t.Context(), "localhost"); err != nil || !slices.ContainsFunc(found, netip.Addr.IsLoopback) {
		t.Errorf("got %v, %v", found, err)
	}
	if found, err := n.Resolve(t.Context(), "absent.test"); err == nil {
		t.Errorf("got %v", found)
	}
}

func TestARealServerThroughTheProxyFace(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	// The test server's certificate is for example.com, which the pin keeps on loopback.
	site := strings.Replace(server.URL, "127.0.0.1", "example.com", 1)
	row, pin := must(netsite.Parse(site)).Row(), policy.Row{Resource: "example.com", Op: netsite.OpResolve, Where: &policy.Where{Address: "127.0.0.1"}}
	get := func(rows ...policy.Row) string {
		node := doortest.Start(t, Door(), doortest.Options{Rows: rows})
		transport := &http.Transport{
			Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: node.Listen(policy.FaceProxy)}), ForceAttemptHTTP2: true,
			TLSClientConfig: &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs},
		}
		defer transport.CloseIdleConnections()
		response, err := (&http.Client{Transport: transport}).Get(site)
		if err != nil {
			return node.Stop()[0].String()
		}
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	if got := get(row, pin); got != "HTTP/2.0" {
		t.Errorf("with the row: %s", got)
	}
	if got := get(pin); !strings.Contains(got, "no row allows") {
		t.Errorf("without the row: %s", got)
	}
	server.Close()
	if got := get(row, pin); !strings.Contains(got, "connection refused") {
		t.Errorf("without the server: %s", got)
	}
}
