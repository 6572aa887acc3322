//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// tokenClients each send $TOKEN to $URL and print the reply. None is told whom to trust.
var tokenClients = map[string]struct{ file, source, command string }{
	"curl": {command: `curl -sS -H "Authorization: Bearer $TOKEN" "$URL"`},
	"node": {command: `node -e 'fetch(process.env.URL, {headers: {authorization: "Bearer " + process.env.TOKEN}}).then(r => r.text()).then(console.log)'`},
	"python3": {"bearer.py", `import os, urllib.request
request: urllib.request.Request = urllib.request.Request(os.environ["URL"], headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
print(urllib.request.urlopen(request).read().decode())
`, "python3 bearer.py"},
	"java": {"Bearer.java", `import java.net.URI;
import java.net.http.*;
class Bearer {
	public static void main(String[] args) throws Exception {
		HttpRequest request = HttpRequest.newBuilder(URI.create(System.getenv("URL"))).header("Authorization", "Bearer " + System.getenv("TOKEN")).build();
		System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
	}
}
`, "java Bearer.java"},
	"go": {"~/bearer/bearer.go", `package main
import ("io"; "log"; "net/http"; "os")
func main() {
	request, _ := http.NewRequest("GET", os.Getenv("URL"), nil)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil { log.Fatal(err) }
	io.Copy(os.Stdout, response.Body)
}`, "./bearer"},
}

func echoBearer(w http.ResponseWriter, r *http.Request) {
	got := r.Header.Get("Authorization")
	fmt.Fprintln(w, "real:", got == "Bearer "+netToken, got)
}

func TestNetClientsNeedNoSetUp(t *testing.T) {
	for program, client := range tokenClients {
		t.Run(program, func(t *testing.T) {
			w := world(t).With("TOKEN=" + netToken)
			rig.Need(t, program)
			if client.file != "" {
				w.Write(client.file, client.source)
			}
			if program == "go" {
				w.GoBuild("bearer", client.file)
			}
			site := w.HTTPS("api.test", http.HandlerFunc(echoBearer))
			bound := "https://api.test:" + port(site)
			w.Contain(client.command, site.Flags("--env", "URL="+site.URL, "--secrets", "TOKEN@"+bound)...).OK().
				Prints("real: true Bearer ****").Omits(netToken)
		})
	}
}

func TestNetFetchFromInside(t *testing.T) {
	w := world(t).With("TOKEN=" + netToken)
	site := w.HTTPS("api.test", http.HandlerFunc(echoBearer))
	fetch := `sharness-ai net call POST /v0/fetch '{"url":"` + site.URL + `","headers":{"Authorization":"Bearer '$TOKEN'"}}'`
	w.Contain(fetch, site.Flags("--secrets", "TOKEN@"+site.URL)...).OK().Prints(`"status":200`, "real: true").Omits(netToken)
	w.Contain(fetch, site.Flags()...).OK().Prints("real: false")
	w.Contain(fetch, netPin(site)...).Fails().Says("no row allows")
}
