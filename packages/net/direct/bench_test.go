//go:build linux

package direct

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// startDoor runs the node as a process, with example.com pinned to the server at
// port on loopback. It returns the address that the door gives the site.
func startDoor(b *testing.B, port string, row policy.Row, web nethost.Web) string {
	cfg := startup.Config{
		Session: "bench", Role: "net/direct", Extra: must(startup.NewExtra(nethost.Config{Web: web})), Manifest: must(Door().Hello()).Accepts,
		Policy: wire.DoorPolicy{PBP: policy.Version, ID: "bench", Rows: []policy.Row{
			row,
			{Resource: "example.com", Op: netsite.OpResolve, Where: &policy.Where{Address: "127.0.0.1"}},
		}},
	}
	cfg.Identity = must(identity.Mint(cfg.Session, cfg.Manifest, cfg.Role))[cfg.Role]
	link, files, err := startup.NewLink(cfg, startup.Events{Audit: func(audit.Entry) {}})
	if err != nil {
		b.Fatal(err)
	}
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = []string{startup.Env + "=1"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = files.Stdin, files.Stdout, os.Stderr, []*os.File{files.Sockets}
	if err := errors.Join(cmd.Start(), files.Close()); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = link.Close(), cmd.Wait() })
	give := func(face policy.Face, socket io.Closer, file *os.File) {
		if err := errors.Join(link.Give(face, file), file.Close(), socket.Close()); err != nil {
			b.Fatal(err)
		}
	}

	dns := must(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	give(policy.FaceDNS, dns, must(dns.File()))
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", dns.LocalAddr().String())
	}}
	address := net.JoinHostPort(must(resolver.LookupHost(b.Context(), "example.com."))[0], port)
	sites := must(net.Listen("tcp", address)).(*net.TCPListener)
	give(policy.FaceSites, sites, must(sites.File()))
	return address
}

// compare fetches size bytes directly and through the door, in turn, and reports
// how many times longer the door's way takes.
func compare(b *testing.B, secure, read, keepAlive, chunked bool, size int) {
	block := make([]byte, min(size, 1<<20))
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !chunked {
			w.Header().Set("Content-Length", strconv.Itoa(size))
		}
		for range size / len(block) {
			_, _ = w.Write(block)
		}
	}))
	defer server.Close()
	site := "http://example.com"
	if secure {
		site = "https://example.com"
		server.StartTLS()
	} else {
		server.Start()
	}
	address := server.Listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	row, web := policy.Row{Resource: "example.com:" + port, Op: netsite.OpTCP}, nethost.Web{}
	if read {
		row.Op, row.Where = netsite.OpTLS, &policy.Where{Methods: []string{http.MethodGet}}
		web.Issuer = must(nethost.MintIssuer("bench", []string{"example.com"}))
		web.Roots = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(web.Issuer.CA))
	}
	sink := make([]byte, 256<<10)
	fetcher := func(address string) func() time.Duration {
		transport := server.Client().Transport.(*http.Transport).Clone()
		transport.DisableKeepAlives = !keepAlive
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) }
		return func() time.Duration {
			start := time.Now()
			response := must((&http.Client{Transport: transport}).Get(site))
			defer response.Body.Close()
			if n := must(io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, sink)); n != int64(size) {
				b.Fatalf("got %d bytes", n)
			}
			return time.Since(start)
		}
	}
	directly, throughDoor := fetcher(address), fetcher(startDoor(b, port, row, web))
	var direct, door time.Duration
	for b.Loop() {
		direct += directly()
		door += throughDoor()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(direct.Microseconds())/float64(b.N), "direct-µs")
	b.ReportMetric(float64(door)/float64(direct), "x-direct")
}

func BenchmarkDoor(b *testing.B) {
	for _, scheme := range []string{"https", "http", "decrypted"} {
		secure, read := scheme != "http", scheme == "decrypted"
		b.Run(scheme+"/bulk", func(b *testing.B) { compare(b, secure, read, true, false, 256<<20) })
		b.Run(scheme+"/bulk-chunked", func(b *testing.B) { compare(b, secure, read, true, true, 256<<20) })
		b.Run(scheme+"/kept-alive", func(b *testing.B) { compare(b, secure, read, true, false, 600) })
		b.Run(scheme+"/new-connection", func(b *testing.B) { compare(b, secure, read, false, false, 600) })
	}
}
