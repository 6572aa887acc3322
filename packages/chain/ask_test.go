package chain_test

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
)

const asking = "pbp: 1\nlevel: 3\nid: a\nnetwork: {ask: true}\n"

func TestAskingChangesEveryHash(t *testing.T) {
	plain, asks := mustCompile(t, sentence), mustCompile(t, sentence+"with: [{level: 3, network: {ask: true}}]\n")
	for i, hash := range hashes(asks) {
		if hash == plain[i].Hash() {
			t.Errorf("level %d has the same hash", plain[i].Level())
		}
	}
	for _, c := range []struct {
		a, b chain.Chain
		want int
	}{{asks, plain, 1}, {plain, asks, 0}, {asks, asks, 0}} {
		if wider, err := c.a.Wider(c.b); err != nil || len(wider) != c.want {
			t.Errorf("wider by %v, %v; want %d", wider, err, c.want)
		}
	}
}

func TestALayerBoundsWhatCanBeApproved(t *testing.T) {
	for layer, want := range map[string]string{
		`files: {hide: [/x]}`:                                   "*",
		`network: none`:                                         "",
		`network: {sites: [a.test], ask: true}`:                 "*",
		`network: {sites: ["*.a.test", b.a.test, "c.test:22"]}`: "tls *.a.test:443, tcp c.test:22",
		`network: {sites: [], connect_tcp_ports: [8443]}`:       "tcp *:8443",
		`network: {sites: ["https://a.test/docs"], requests: [{site: b.test, methods: [GET]}]}`: "",
		`network: {sites: ["*.a.test", b.test], requests: [{site: x.a.test, count: {max: 1}}]}`: "tls b.test:443",
	} {
		c := mustCompile(t, asking+"layers: [{name: org, "+layer+"}]\n")
		var left []string
		for _, row := range c.Rows() {
			if row.Op == netsite.OpAsk {
				left = append(left, row.Resource)
			} else if _, err := netsite.Of(row.Row); err == nil {
				t.Errorf("%s: the layer granted %s", layer, row)
			}
		}
		if got := strings.Join(left, ", "); got != want {
			t.Errorf("%s leaves %q, want %q", layer, got, want)
		}
		if wider, err := c.Wider(mustCompile(t, asking)); err != nil || wider != nil {
			t.Errorf("%s widens by %v, %v", layer, wider, err)
		}
	}
	if _, err := compile(asking + `layers: [{name: org, network: {proxy: {url: "http://proxy.test:3128"}}}]`); err == nil {
		t.Error("an approved site would go around the layer's proxy")
	}
}
