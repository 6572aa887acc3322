//go:build slow

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// clients each fetch $URL and print its body. None is told of a proxy.
var clients = map[string]struct{ file, source, command string }{
	"curl": {command: `curl -sS --noproxy '*' "$URL"`},
	"node": {command: `node -e 'fetch(process.env.URL).then(r => r.text()).then(console.log)'`},
	"python3": {"client.py", `import os, urllib.request
opener: urllib.request.OpenerDirector = urllib.request.build_opener(urllib.request.ProxyHandler({}))
print(opener.open(os.environ["URL"]).read().decode())
`, "python3 client.py"},
	"java": {"Client.java", `import java.net.URI;
import java.net.http.*;
class Client {
	public static void main(String[] args) throws Exception {
		HttpRequest request = HttpRequest.newBuilder(URI.create(System.getenv("URL"))).build();
		System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
	}
}
`, `test -e trust || keytool -importcert -noprompt -keystore trust -storepass public -file "$SSL_CERT_FILE"
		test -e Client.class || javac Client.java
		java -Djavax.net.ssl.trustStore=trust -Djavax.net.ssl.trustStorePassword=public Client`},
}

func TestNetworkClients(t *testing.T) {
	for program, client := range clients {
		t.Run(program, func(t *testing.T) {
			w := world(t)
			rig.Need(t, program)
			if client.file != "" {
				w.Write(client.file, client.source)
			}
			reachesOnlyListedSites(w, client.command)
		})
	}
}

func TestNetworkGoClient(t *testing.T) {
	w := world(t)
	w.Write("~/client/client.go", `package main
import ("io"; "log"; "net/http"; "os")
func main() {
	response, err := (&http.Client{Transport: &http.Transport{}}).Get(os.Getenv("URL"))
	if err != nil { log.Fatal(err) }
	io.Copy(os.Stdout, response.Body)
}`)
	w.GoBuild("client", "~/client/client.go")
	reachesOnlyListedSites(w, "./client")
}

// reachesOnlyListedSites shows, by a refusal's being reported, that the client did not just time out.
func reachesOnlyListedSites(w *rig.World, command string) {
	listed, other := w.HTTPS("listed.test", rig.Text("first body")), w.HTTPS("other.test", rig.Text("second body"))
	flags := listed.Flags("--resolve", "other.test=127.0.0.1")
	w.Contain(command, append(flags, "--env", "URL="+listed.URL)...).OK().PrintsOnly("first body")
	w.Contain(command, append(flags, "--env", "URL="+other.URL)...).Fails().Says("refused other.test")
	w.Contain(command, append(flags, "--env", "URL="+other.URL, "--sites", other.Address())...).OK().PrintsOnly("second body")
}

func TestNetworkFirstRequestIsNeverRefused(t *testing.T) {
	w := world(t)
	site := w.HTTP("site.test", rig.Text("served"))
	const workers, each = 8, 25 // more at once than there are cores, which is the load
	w.Write("first", get(site.Name, site.Port))
	r := w.Sh(fmt.Sprintf(`for worker in $(seq %d); do for i in $(seq %d); do sharness-ai contain -q %s -- sh first || :; done & done; wait`,
		workers, each, strings.Join(site.Flags(), " "))).OK()
	if served := strings.Count(r.Stdout, "served"); served != workers*each || r.Stderr != "" {
		t.Fatalf("%d of %d were served; stderr:\n%s", served, workers*each, r.Stderr)
	}
}

func TestNetworkServerInside(t *testing.T) {
	rig.Need(t, "curl")
	for _, host := range []string{"127.0.0.1", "localhost", "0.0.0.0"} {
		t.Run(host, func(t *testing.T) {
			w := world(t)
			rig.Need(t, "node")
			number := fmt.Sprint(rig.FreePort())
			w.Write("server.js", `require("http").createServer((_, r) => r.end("dev server")).listen(`+number+`, "`+host+`", () => console.log("listening"))`)
			fetch := "curl -sS localhost:" + number
			script := "node server.js & read go; " + fetch + "; read end"

			private := w.StartContain(script)
			private.Await("listening")
			private.Send("go")
			private.Await("dev server")
			if r := w.Sh(fetch); rig.Bare() { // the host's loopback is the only one
				r.OK()
			} else {
				r.Fails()
			}
			private.Send("end")
			private.Wait().OK()

			published := w.StartContain(script, "--publish", number)
			published.Await("listening")
			w.Sh(fetch).OK().PrintsOnly("dev server")
			w.Sh("curl -sS 127.0.0.9:" + number).Fails() // only on localhost, not on every address
			refused(t, w.Contain("echo started", "--publish", number), number)
			published.Signal(syscall.SIGKILL)
			published.Ended()
			rig.Await(t, "the port to close", func() bool { return w.Sh(fetch).Exit == 7 })
		})
	}
}
