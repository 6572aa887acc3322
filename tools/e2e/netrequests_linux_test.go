//go:build slow

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// netToken is the value of the secret in the net door's tests.
const netToken = "real-5f0c1d77e2b94a63"

func netPin(site *rig.Site, more ...string) []string {
	return append([]string{"--resolve", site.Name + "=127.0.0.1"}, more...)
}

func echoRequestLine(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	fmt.Fprintln(w, "served", r.Method, r.RequestURI)
}

// requestsPolicy returns a level-3 policy with two pinned names and more keys of "network".
func requestsPolicy(w *rig.World, name, network string) string {
	return writePolicy(w, name, `{"pbp":1,"level":3,"id":"requests","env":["SSL_CERT_FILE","CURL_CA_BUNDLE"],
		"files":{"read":[$SYSTEM,"/etc","$HOME/ca.pem"],"exec":[$SYSTEM]},
		"network":{"resolve":{"api.test":"127.0.0.1","other.test":"127.0.0.1"},`+network+`}}`)
}

func TestNetOnlyGETUnderOnePath(t *testing.T) {
	rig.Need(t, "curl")
	for option, version := range map[string]string{"--http1.1": "1.1", "--http2": "2"} {
		t.Run(option, func(t *testing.T) {
			w := world(t)
			site := w.HTTPS("api.test", http.HandlerFunc(echoRequestLine))
			other := "https://other.test:" + port(site)
			narrow := requestsPolicy(w, "narrow.json", `"sites":["`+other+`"],"requests":[{"site":"`+site.URL+`/Docs","methods":["GET"]}]`)
			whole := requestsPolicy(w, "whole.json", `"sites":["`+site.URL+`"]`)
			curl := "curl -sS --path-as-is -w ' %{http_code} HTTP/%{http_version}' " + option + " "

			w.Run(narrow, curl+"'"+site.URL+"/Docs/a%2Fb//c?q=;x'").OK().Prints("served GET /Docs/a%2Fb//c?q=;x", "200 HTTP/"+version)
			for request, reason := range map[string]string{
				"-d x " + site.URL + "/Docs/a":                            "method",
				site.URL + "/docs/a":                                      "no row allows this path",
				site.URL + "/Docs2":                                       "no row allows this path",
				site.URL + "/Docs/../admin":                               "dot segment",
				site.URL + "/Docs/%2e%2E/admin":                           "dot segment",
				"-H 'Host: other.test' " + site.URL + "/Docs/a":           "is not api.test",
				"-H 'X-HTTP-Method-Override: PUT' " + site.URL + "/Docs/": "method",
			} {
				before := site.Requests()
				w.Run(narrow, curl+request).OK().Prints(reason, "403 HTTP/"+version).Says("refused api.test")
				if site.Requests() != before {
					t.Fatalf("%s reached the server", request)
				}
				w.Run(whole, curl+request).OK().Prints("served", " 200 ")
			}
			// The hello names another allowed site, and the Host this one.
			before := site.Requests()
			w.Run(narrow, curl+"-k -d x -H 'Host: api.test' --connect-to ::api.test: "+other+"/admin").Fails().Says("the SNI")
			if site.Requests() != before {
				t.Fatal("a request with another SNI reached the server")
			}
		})
	}
}

func TestNetPathFlagAndWhy(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	site := w.HTTPS("api.test", http.HandlerFunc(echoRequestLine))
	vault := site.URL + "/api/vault/*/Ab12"
	flags := netPin(site, "--sites", strings.Replace(vault, "https://api.test", "HTTPS://API.Test", 1))
	w.Contain("curl -sS "+site.URL+"/api/vault/read/Ab12/f", flags...).OK().Prints("served").Says(vault, "decrypts requests to api.test")
	elsewhere := site.URL + "/api/vault/read/ab12"
	w.Contain("curl -sS "+elsewhere, flags...).OK().Omits("served").Says("--sites " + elsewhere)
	w.Contain("curl -sS "+elsewhere, append(flags, "--sites", elsewhere)...).OK().Prints("served")

	w.Sharness("why", "--sites", vault, site.URL+"/api/vault/write/Ab12").OK().Prints("allowed")
	w.Sharness("why", "--sites", vault, elsewhere).Exits(1).Prints("refused", "only /api/vault/*/Ab12", "add --sites "+elsewhere)
	w.Sharness("why", "--sites", vault, site.URL).Exits(1).Prints("refused")
	file := requestsPolicy(w, "p.json", `"requests":[{"site":"api.test","methods":["GET"],"count":{"max":1}}]`)
	w.Sharness("why", "--policy", file, "api.test").OK().Prints("only for GET", "within the limits")
}

func TestNetSizeAndCount(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	site := w.HTTPS("api.test", http.HandlerFunc(echoRequestLine))
	script := "for body in 12345 1234 1 1; do curl -sS -o /dev/null -w '%{http_code} ' -d $body " + site.URL + "; done"
	// The limits hold although another row allows the whole site.
	limited := requestsPolicy(w, "limited.json", `"sites":["`+site.Address()+`"],"requests":[{"site":"`+site.URL+`","max_bytes":4,"count":{"max":2}}]`)
	w.Run(limited, script).OK().PrintsOnly("403 200 200 403")
	w.Run(requestsPolicy(w, "free.json", `"sites":["`+site.Address()+`"]`), script).OK().PrintsOnly("200 200 200 200")
}

func TestNetOtherSitesStayTunnels(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	read, tunnelled := w.HTTPS("api.test", rig.Text("first")), w.HTTPS("other.test", rig.Text("second"))
	issuer := func(site *rig.Site) string { return "curl -sSv " + site.URL + "/a 2>&1 | grep issuer:" }
	flags := tunnelled.Flags(netPin(read, "--sites", read.URL+"/a")...)
	w.Contain(issuer(read), flags...).OK().Prints("SHarness")
	w.Contain(issuer(tunnelled), flags...).OK().Prints("test CA")
	w.Contain(`echo "$SSL_CERT_FILE ${JAVA_TOOL_OPTIONS-unset}"; ls "$SHARNESS_AI_SESSION"`, tunnelled.Flags()...).OK().
		Prints(w.Path("~/ca.pem")+" unset").Omits("trust.pem", "decrypts")
}

func TestNetDoorTrustsNoRootThatTheAppCanWrite(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	site := w.HTTPS("api.test", rig.Text("served"))
	script, flags := "curl -sS "+site.URL+"/a", netPin(site, "--sites", site.URL+"/a")
	w.Contain(script, flags...).OK().PrintsOnly("served")
	inside := w.Write("ca.pem", w.Read("~/ca.pem"))
	w.With("SSL_CERT_FILE="+inside, "CURL_CA_BUNDLE=", "GIT_SSL_CAINFO=", "NODE_EXTRA_CA_CERTS=").Contain(script, flags...).OK().
		Prints("502", "unknown authority").Omits("served").Says("does not trust the certificates")
}
