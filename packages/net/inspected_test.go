package netdoor_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	netdoor "github.com/sharness-ai/sharness-go/packages/net"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	token = "real/7d41+c09e55b2a8f3"
	// The test server's certificate is for example.com and the names below it.
	wholeSite = `{"resource":"example.com:443","op":"tls"}`
	binding   = `{"resource":"example.com:443","op":"tls","where":{"secret":"TOKEN"}}`
)

// reading is a door that reads requests, between a client and one server on
// loopback which answers for every name.
type reading struct {
	testing.TB
	*doortest.Node
	*http.Client
	world           *world
	standIn         string
	served, unwraps atomic.Int32
	revoked         atomic.Bool
}

// eachVersion runs a test with HTTP/1.1 on both sides of the door, and with HTTP/2.
func eachVersion(t *testing.T, test func(t *testing.T, h2 bool)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, false) })
	t.Run("HTTP2", func(t *testing.T) { test(t, true) })
}

// read starts a door with rows in JSON. The server speaks TLS if the first row does.
func read(t testing.TB, h2 bool, handler http.HandlerFunc, rowTexts ...string) *reading {
	t.Helper()
	var rows []policy.Row
	if err := json.Unmarshal([]byte("["+strings.Join(rowTexts, ",")+"]"), &rows); err != nil {
		t.Fatal(err)
	}
	r := &reading{TB: t}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.served.Add(1)
		handler(w, request)
	}))
	server.EnableHTTP2, server.Config.ErrorLog = h2, log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	web := nethost.Web{Issuer: must(nethost.MintIssuer("test", netsite.InspectedHosts(rows, netrules.CommandsRole)))}
	if rows[0].Op == netsite.OpHTTP {
		server.Start()
	} else {
		server.StartTLS()
		web.Roots = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	}
	r.world = &world{server: server.Listener.Addr().String()}
	node := netdoor.Opening("sharness.net.test", policy.Twin, []byte("{}"), func(setup *door.Setup) (netdoor.Target, error) {
		unwrap := setup.Secret
		setup.Secret = func(ctx context.Context, name string) ([]byte, error) {
			r.unwraps.Add(1)
			if r.revoked.Load() {
				name = "REVOKED"
			}
			return unwrap(ctx, name)
		}
		return r.world, nil
	})
	r.Node = doortest.Start(t, node, doortest.Options{Rows: rows, Extra: must(startup.NewExtra(nethost.Config{Web: web})), Secrets: map[string]string{"TOKEN": token, "OTHER": "another-secret"}})
	r.standIn = r.StandIns["TOKEN"]
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(web.Issuer.CA + web.Roots))
	transport := &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: r.Listen(policy.FaceProxy)}),
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: h2, DisableCompression: true,
	}
	t.Cleanup(transport.CloseIdleConnections)
	r.Client = &http.Client{Transport: transport, Timeout: hung}
	return r
}

// request takes headers as "Name: value", in which STANDIN is the stand-in.
func (r *reading) request(method, address string, body io.Reader, headers ...string) *http.Request {
	request := must(http.NewRequest(method, address, body))
	for _, header := range headers {
		name, value, _ := strings.Cut(strings.ReplaceAll(header, "STANDIN", r.standIn), ": ")
		request.Header.Add(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	return request
}

// expect returns the reply's body.
func (r *reading) expect(request *http.Request, status int, inBody string) string {
	r.Helper()
	response, err := r.Do(request)
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !strings.Contains(string(body), inBody) {
		r.Fatalf("%s %s: got %d %q, %v; want %d with %q", request.Method, request.URL, response.StatusCode, body, err, status, inBody)
	}
	return string(body)
}

func requestLine(w http.ResponseWriter, r *http.Request) {
	if size, err := io.Copy(io.Discard, r.Body); err == nil {
		fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Proto, " ", size)
	}
}

// hijack answers with bytes that net/http would not write.
func hijack(w http.ResponseWriter, text string) net.Conn {
	conn, _, _ := http.NewResponseController(w).Hijack()
	_, _ = io.WriteString(conn, text)
	return conn
}
