//go:build slow

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const proxyPassword = "hunter-7c41e09b"

// startTinyproxy returns the address of a proxy that demands a password, and its log.
func startTinyproxy(t *testing.T, w *rig.World, more string) (address, log string) {
	t.Helper()
	number, log := rig.FreePort(), filepath.Join(w.Root, "tinyproxy.log")
	config := w.Write(filepath.Join(w.Root, "tinyproxy.conf"),
		fmt.Sprintf("Port %d\nListen 127.0.0.1\nTimeout 120\nBasicAuth ada %s\nLogFile %q\nLogLevel Connect\n%s\n", number, proxyPassword, log, more))
	w.Start(rig.Need(t, "tinyproxy"), "-d", "-c", config)
	address = fmt.Sprint("127.0.0.1:", number)
	rig.Await(t, "tinyproxy to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address, log
}

func TestNetThroughTinyproxyWithAPassword(t *testing.T) {
	w := world(t).With("TOKEN=" + netToken)
	rig.Need(t, "curl")
	tunnelled, bound := w.HTTPS("site.test", rig.Text("served")), w.HTTPS("api.test", http.HandlerFunc(echoBearer))
	// Only the proxy knows where this name is.
	plain := w.HTTP("plain.test", rig.Text("in the clear"))
	address, log := startTinyproxy(t, w, `Upstream http 127.0.0.1:`+port(plain)+` "plain.test"`)
	behind := w.With("HTTPS_PROXY=http://ada:" + proxyPassword + "@" + address)
	connects := func() int { return strings.Count(w.Read(log), "): CONNECT ") }

	behind.Contain("curl -sS "+tunnelled.URL+"; env", tunnelled.Flags()...).OK().Prints("served").Says("proxy http://" + address).Omits(proxyPassword)
	behind.Contain(tokenClients["curl"].command, netPin(bound, "--env", "URL="+bound.URL, "--secrets", "TOKEN@"+bound.URL)...).OK().Prints("real: true")
	if connects() != 2 {
		t.Fatalf("want two tunnels in\n%s", w.Read(log))
	}
	behind.Contain("curl -sS "+plain.URL, "--sites", plain.URL).OK().PrintsOnly("in the clear")

	behind.With("NO_PROXY=.other.test, site.test").Contain("curl -sS "+tunnelled.URL, tunnelled.Flags()...).OK().Prints("served")
	behind.Contain("curl -sS "+bound.URL, tunnelled.Flags(netPin(bound)...)...).Fails().Says("refused api.test")
	if connects() != 2 {
		t.Fatalf("an exempt or refused site went to the proxy:\n%s", w.Read(log))
	}

	before := tunnelled.Requests()
	w.With("HTTPS_PROXY=http://ada:wrong-password@"+address).Contain("curl -sS "+tunnelled.URL, tunnelled.Flags()...).Fails()
	if tunnelled.Requests() != before {
		t.Fatal("the door went around a proxy that refused it")
	}
	logs, _ := filepath.Glob(w.State("sessions/*/*.jsonl")) // the pattern is well formed
	audit := w.Exec("cat", logs...).OK().Prints("the proxy answered 40", "net/proxy")
	audit.Omits(proxyPassword, "wrong-password", netToken)
}

func TestNetProxyIsWrittenIntoTheDocument(t *testing.T) {
	w := world(t)
	document := func(variables ...string) *rig.Result {
		return w.With(variables...).Sharness("contain", "--print", "--sites", "site.test", "--", "true")
	}
	proxy := "HTTPS_PROXY=http://ada:" + proxyPassword + "@localhost:3128/"
	document(proxy, "NO_PROXY=.corp.test").OK().Prints(`"http://localhost:3128"`, `"HTTPS_PROXY"`, `".corp.test"`).Omits(proxyPassword, "ada:")
	document("https_proxy=localhost:3128").OK().Prints(`"http://localhost:3128"`).Omits("secret")
	document(proxy, "NO_PROXY=*").OK().Omits("3128")
	document().OK().Omits("proxy")
	document("HTTPS_PROXY=socks5://ada:" + proxyPassword + "@localhost:1080").Exits(125).Says("HTTPS_PROXY is not").Omits(proxyPassword)
}
