//go:build slow

package e2e

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestNetRecordedCloneReplaysOffline(t *testing.T) {
	w := repository(t)
	w.Sh("head -c 3000000 /dev/urandom >large; git add -A; git commit -qm large; git clone -q --bare . ~/served/r.git").OK()
	site := w.GitHTTPS("git.test", "~/served")
	want := w.Sh("git rev-parse HEAD").OK().Text()
	clone := func(to string) string {
		return "git clone -q " + site.URL + "/r.git " + to + "; git -C " + to + " fsck; git -C " + to + " rev-parse HEAD"
	}
	w.Contain(clone("live"), site.Flags("--record", "~/clone.jsonl")...).OK().PrintsOnly(want).Says("record ~/clone.jsonl")

	w.Sh("rm -rf ~/served")
	asked := site.Requests()
	replay := []string{"--sites", site.Address(), "--replay", "~/clone.jsonl"}
	w.Contain(clone("replayed"), replay...).OK().PrintsOnly(want)
	w.Contain("git ls-remote "+site.URL+"/other.git", replay...).Fails().Says("502")
	w.Contain(clone("unlisted"), "--replay", "~/clone.jsonl").Fails().Says("refused git.test")
	if site.Requests() != asked {
		t.Fatal("a replay reached the server")
	}
	w.Contain(clone("gone"), site.Flags()...).Fails()
}

func TestNetRecordingHasNoSecretAndItsReplayNeedsNone(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	site := w.HTTPS("api.test", http.HandlerFunc(echoBearer))
	flags := site.Flags("--env", "URL="+site.URL, "--secrets", "TOKEN@"+site.URL)
	live := w.With("TOKEN="+netToken).Contain(tokenClients["curl"].command, append(flags, "--record", "~/r.jsonl")...).OK().Prints("real: true")
	text := w.Read("~/r.jsonl")
	for line := range strings.Lines(text) {
		text += string(decode[struct{ Data []byte }](t, line).Data)
	}
	if !strings.Contains(text, "real: true") || strings.Contains(text, netToken) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(netToken))) {
		t.Fatalf("the recording is\n%s", text)
	}
	w.Contain(tokenClients["curl"].command, append(flags, "--replay", "~/r.jsonl")...).OK().PrintsOnly(live.Text())
}

func TestNetRecordingIsOutOfTheAppsReach(t *testing.T) {
	w := world(t)
	w.Contain(`test ! -e `+w.Path("~/r.jsonl")+` || ! cat `+w.Path("~/r.jsonl"), "--record", "~/r.jsonl").OK()
	w.Contain("echo started", "--replay", "~/r.jsonl").OK().PrintsOnly("started")

	w.Contain("echo started", "--record", "r.jsonl").Exits(125).PrintsOnly("").Says("the app could reach the recording")
	w.Lacks("r.jsonl")
	w.Contain("echo started", "--replay", "~/r.jsonl", "--write", "~/r.jsonl").Exits(125).Says("the app could reach the recording")
	w.Contain("echo started", "--replay", "~/r.jsonl", "--record", "~/s.jsonl").Exits(125).Says("records or replays one file")
	w.Contain("echo started", "--replay", "~/absent").Exits(125).Says("does not exist")
	w.Write("~/newer.jsonl", strings.Replace(w.Read("~/r.jsonl"), `"version":1`, `"version":2`, 1))
	w.Contain("echo started", "--replay", "~/newer.jsonl").Exits(125).PrintsOnly("").Says("version 2")
}
