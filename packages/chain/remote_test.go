package chain

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

const (
	pinned    = "accepts: 'sha256:1111111111111111111111111111111111111111111111111111111111111111'"
	elsewhere = "url: 'https://a.test:1', spiffe_id: 'spiffe://a.test/door', trust: /id/ca.crt, identity: /id"
	bothSites = "{resource: 'a.test:443', op: tls}, {resource: 'b.test:443', op: tls}"
)

func doorAt(name, place, rows string) string {
	return fmt.Sprintf("{name: sharness.%s, %s, mode: live, rows: [%s], %s, emits%s}", name, place, rows, pinned, pinned[len("accepts"):])
}

func withDoors(doors string, edges ...string) (Chain, error) {
	for i, e := range edges {
		from, to, _ := strings.Cut(e, ">")
		edges[i] = fmt.Sprintf("{from: %s, to: %s, %s}", from, to, pinned)
	}
	doc, err := policy.Parse("p.yaml", fmt.Appendf(nil, "{pbp: 1, level: 2, id: p, app: {rows: []}, doors: [%s], edges: [%s]}", doors, strings.Join(edges, ",")), standard.Vocabularies()...)
	if err != nil {
		return nil, err
	}
	return Compile(doc)
}

func TestABadRemoteDoorIsRefusedByName(t *testing.T) {
	changed := func(old, new string) string { return doorAt("net.direct", strings.Replace(elsewhere, old, new, 1), "") }
	for doors, want := range map[string]string{
		changed("a.test:1", "A.Test/"):                "",
		changed("https", "http"):                      "must be https://",
		changed("a.test:1", "u:p@a.test"):             "no user name",
		changed("a.test:1", "a.test:0"):               "port",
		changed("//a.test/door", "//A.test/door"):     "lower case",
		changed(", identity: /id", ""):                "needs spiffe_id, trust and identity",
		changed("url: 'https://a.test:1'", "exec: x"): "need a url",
		changed("url", "exec: x, url"):                "takes no exec",
		changed("url", "root: /, url"):                "takes no exec",
		doorAt("bash", elsewhere, ""):                 "cannot be on another machine",
	} {
		if _, err := withDoors(doors); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", doors, err, want)
		}
	}
	if _, err := withDoors(doorAt("net.direct", elsewhere, "")+","+doorAt("kms", "exec: x", ""), "net/direct>kms"); err == nil || !strings.Contains(err.Error(), "cannot call back") {
		t.Errorf("an edge back to this machine: got %v", err)
	}
}

func TestALayerCannotRewriteARemoteDoor(t *testing.T) {
	const local, oneSite = "exec: sharness-ai-net-direct", "{resource: 'a.test:443', op: tls}"
	manifest := func(place, rows string) *policy.Manifest {
		c, err := withDoors(doorAt("net.direct", place, rows), "app>net/direct")
		if err != nil {
			t.Fatal(err)
		}
		return Body[*policy.Manifest](c)
	}
	for _, c := range []struct {
		place, rows, layerPlace, layerRows string
		// left is how many sites remain, unless the launch is refused.
		refusal string
		left    int
		wider   bool
	}{
		{local, bothSites, local, oneSite, "", 1, true},
		{elsewhere, bothSites, elsewhere, bothSites, "", 2, false},
		{elsewhere, oneSite, elsewhere, bothSites, "", 1, false},
		{elsewhere, bothSites, elsewhere, oneSite, "tls b.test:443: at https://a.test:1, a layer cannot rewrite", 0, true},
		{elsewhere, oneSite, local, oneSite, "must name that door too", 0, true},
		{elsewhere, oneSite, strings.Replace(elsewhere, "/door", "/other", 1), oneSite, "must name that door too", 0, true},
		{elsewhere, oneSite, strings.Replace(elsewhere, "/id/ca", "/x/ca", 1), oneSite, "must name that door too", 0, true},
		{local, oneSite, elsewhere, oneSite, "", 0, true},
	} {
		m, layer := manifest(c.place, c.rows), narrow.Whole("org", manifest(c.layerPlace, c.layerRows))
		narrowed, err := narrow.Apply(doors, m, []policy.Layer{layer}, nil)
		left := 0
		if err == nil && len(narrowed.Doors) > 0 {
			left = len(narrowed.Doors[0].Rows)
		}
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) || left != c.left {
			t.Errorf("%+v: got %v, with %d sites", c, err, left)
		}
		if wider := narrow.Wider(doors, m, layer, nil); (len(wider) > 0) != c.wider {
			t.Errorf("%+v: the comparison gives %v", c, wider)
		}
	}
}
