//go:build linux

package twin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/direct"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestTheTwinAnswersAsTheTargetDidUnderItsOwnRows(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "live ", r.URL) }))
	defer server.Close()
	file, site := filepath.Join(t.TempDir(), "r.jsonl"), must(netsite.Parse(server.URL))
	fetch := func(n *doortest.Node, path string) string {
		return fmt.Sprint(n.Call("POST", "/v0/fetch", `{"url":"`+server.URL+path+`"}`))
	}
	live := doortest.Start(t, direct.Door(), doortest.Options{Rows: []policy.Row{site.Row(), {Resource: file, Op: netsite.OpRecord}}})
	fetch(live, "/a?q")
	fetch(live, "/b")
	live.Stop()

	site.Path = "/a"
	replay := policy.Row{Resource: file, Op: netsite.OpReplay}
	twin := doortest.Start(t, Door(), doortest.Options{Rows: []policy.Row{site.Row(), replay}})
	for path, want := range map[string]string{"/a?q": `"body":"live /a?q"`, "/a/new": "the recording has no reply", "/b": "no row allows this path"} {
		if got := fetch(twin, path); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", path, got)
		}
	}
	if _, err := doortest.Try(t, direct.Door(), doortest.Options{Rows: []policy.Row{replay}}); err == nil {
		t.Error("the live target took a replay row")
	}
}

func TestATwinReachesNoServer(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	rows := []policy.Row{must(netsite.Parse(server.Listener.Addr().String())).Row()}
	for want, node := range map[int]*doortest.Node{
		http.StatusNotFound:   doortest.Start(t, direct.Door(), doortest.Options{Rows: rows}),
		http.StatusBadGateway: doortest.Start(t, Door(), doortest.Options{Rows: rows}),
	} {
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: node.Listen(policy.FaceProxy)})}}
		if response := must(client.Get(server.URL)); response.Body.Close() != nil || response.StatusCode != want {
			t.Errorf("got %s, want %d", response.Status, want)
		}
	}
}
