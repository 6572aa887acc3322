package sitetable

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/netclass"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestClassify(t *testing.T) {
	for want, addresses := range map[netclass.Class]string{
		netclass.Public: `93.184.215.14 9.255.255.255 172.32.0.1 100.128.0.0 2606:2800::1
			::ffff:93.184.215.14 64:ff9b::5db8:d70e 2002:5db8:d70e::1`,
		netclass.Private: `10.0.0.1 172.31.255.255 192.168.0.1 100.64.0.0 100.127.255.255 198.19.0.1 192.0.2.1 240.0.0.1
			fd12::1 fec0::1 2001:db8::1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::5db8:d70e 2002:a00:1::`,
		netclass.Local: `127.0.0.1 127.255.0.1 ::1 169.254.169.254 fe80::1 fe80::1%eth0 fd00:ec2::254 fd20:ce::254
			100.100.100.200 168.63.129.16 192.0.0.192 ::ffff:127.0.0.1 ::127.0.0.1 ::ffff:0:7f00:1
			64:ff9b::a9fe:a9fe 64:ff9b:1::a9fe:a9fe 2002:7f00:1:: 2001:0:1::1`,
		netclass.Unusable: `0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0 224.0.0.1 ff02::1 255.255.255.255 64:ff9b:: 2002::`,
	} {
		for text := range strings.FieldsSeq(addresses) {
			if got := netclass.Classify(netip.MustParseAddr(text)); got != want {
				t.Errorf("%s is %v, want %v", text, got, want)
			}
		}
	}
	if got := netclass.Classify(netip.Addr{}); got != netclass.Unusable {
		t.Errorf("no address is %v", got)
	}
}

func TestAnswers(t *testing.T) {
	for _, tt := range []struct{ host, yes, no string }{
		{"kit.test", "kit.test KIT.test. kit.test:8080 kit.test:", "x.kit.test kit.test.x kit.test@x kit.test:x kit.test:0 \u212ait.test kit.test,x localhost"},
		{"localhost", "localhost:1 127.0.0.1 [::1]:80", "127.0.0.2 a.localhost 127.1"},
		{"fd12::1", "[fd12::1] [FD12:0::1]:80", "[fd12::2] [fd12::1%a] kit.test"},
	} {
		host, _ := ParseHost(tt.host)
		for want, names := range map[bool]string{true: tt.yes, false: tt.no} {
			for name := range strings.FieldsSeq(names) {
				if host.Answers(name) != want {
					t.Errorf("%s answers to %q: want %v", host, name, want)
				}
			}
		}
	}
}

func FuzzHint(f *testing.F) {
	for _, seed := range []string{"a.test", "A.test.:80", "[::1]:22", "[::ffff:10.0.0.1]", "*.a.test", "a;b", "a b", "$(x)", "a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, authority string) {
		host, port, ok := ParseAuthority(authority)
		if !ok {
			return
		}
		port = max(port, 1)
		text := strings.TrimPrefix(host.Hint(port, ""), "--sites ")
		site, err := netsite.Parse(text)
		if err != nil || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-_:/[]") != "" {
			t.Fatalf("the hint is %q: %v", text, err)
		}
		tables, err := Compile([]policy.Row{site.Row()})
		if err != nil || !tables.For(policy.RoleApp).Lookup(host, port).Exact() {
			t.Errorf("%q does not allow %q: %v", text, authority, err)
		}
	})
}

func BenchmarkLookup(b *testing.B) {
	for _, n := range []int{10, 10000} {
		b.Run(fmt.Sprint(n, "rows"), func(b *testing.B) {
			rows := make([]policy.Row, n)
			for i := range rows {
				rows[i] = policy.Row{Resource: fmt.Sprintf("*.site%d.test:443", i), Op: netsite.OpTLS}
			}
			tables, err := Compile(rows)
			host, _ := ParseHost("a.b.site7.test")
			for b.Loop() {
				if !tables.For(policy.RoleApp).Lookup(host, 443).Allowed() {
					b.Fatal("refused", err)
				}
			}
		})
	}
}
