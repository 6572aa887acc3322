package stubdns

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func newBook(t testing.TB) *AddressTable {
	tables, err := sitetable.Compile([]policy.Row{
		{Resource: "a.test:443", Op: netsite.OpTLS}, {Resource: "*.wild.test:443", Op: netsite.OpTLS}, {Resource: "127.1.0.1:80", Op: netsite.OpTCP},
	})
	if err != nil {
		t.Fatal(err)
	}
	return NewAddressTable(tables.For(policy.RoleApp))
}

func address(b *AddressTable, name string) netip.Addr {
	host, _ := sitetable.ParseHost(name)
	addr, _ := b.Address(host)
	return addr
}

func TestAFullBookDropsOnlyIdleWildcardNames(t *testing.T) {
	b := newBook(t)
	exact, busy, idle := address(b, "a.test"), address(b, "busy.wild.test"), address(b, "idle.wild.test")
	for i := range MaxWildcardNames - 2 {
		address(b, fmt.Sprintf("n%d.wild.test", i))
	}
	if b.byAddr[idle] == nil {
		t.Error("a name was dropped before the book was full")
	}
	b.Name(busy)
	address(b, "one-more.wild.test")
	if name, ok := b.Name(idle); ok || len(b.byName) != MaxWildcardNames+1 {
		t.Errorf("the idle name's address stands for %q, among %d", name, len(b.byName))
	}
	if address(b, "a.test") != exact || address(b, "busy.wild.test") != busy {
		t.Error("a name in use changed its address")
	}
}

func TestAddressesAreNeverShared(t *testing.T) {
	b := newBook(t)
	first := address(b, "a.test") // 127.1.0.1 is a site
	b.last = netip.MustParseAddr("127.255.255.254")
	if second := address(b, "x.wild.test"); first.String() != "127.1.0.2" || second.String() != "127.1.0.3" {
		t.Errorf("got %v and, after wrapping, %v", first, second)
	}
}

func query(t testing.TB, header dnsmessage.Header, kind dnsmessage.Type, names ...string) []byte {
	m := dnsmessage.Message{Header: header}
	for _, name := range names {
		m.Questions = append(m.Questions, dnsmessage.Question{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET})
	}
	packed, err := m.Pack()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func TestAnswers(t *testing.T) {
	var refused []string
	s := Server{newBook(t), func(name string, forAddress bool) { refused = append(refused, fmt.Sprint(name, " ", forAddress)) }}
	plain := dnsmessage.Header{ID: 7}
	for i, tt := range []struct {
		query   []byte
		code    dnsmessage.RCode
		answers int
	}{
		{query(t, plain, dnsmessage.TypeA, "A.tEst."), dnsmessage.RCodeSuccess, 1},
		{query(t, plain, dnsmessage.TypeAAAA, "a.test."), dnsmessage.RCodeSuccess, 0},
		{query(t, plain, dnsmessage.TypeTXT, "a.test."), dnsmessage.RCodeSuccess, 0},
		{query(t, plain, dnsmessage.TypeTXT, "b.test."), dnsmessage.RCodeNameError, 0},
		{query(t, plain, dnsmessage.TypeA, "*.wild.test."), dnsmessage.RCodeNameError, 0},
		{query(t, plain, dnsmessage.TypeA, "127.1.0.1."), dnsmessage.RCodeNameError, 0},
		{query(t, plain, dnsmessage.TypeA), dnsmessage.RCodeFormatError, 0},
		{query(t, plain, dnsmessage.TypeA, "a.test.", "b.test."), dnsmessage.RCodeFormatError, 0},
		{query(t, dnsmessage.Header{ID: 7, OpCode: 5}, dnsmessage.TypeA, "a.test."), dnsmessage.RCodeNotImplemented, 0},
	} {
		var reply dnsmessage.Message
		if err := reply.Unpack(s.answer(tt.query)); err != nil || reply.ID != 7 || reply.RCode != tt.code || len(reply.Answers) != tt.answers {
			t.Errorf("query %d: got %v with %d answers, %v", i, reply.RCode, len(reply.Answers), err)
		}
	}
	if want := []string{"b.test false", "*.wild.test true", "127.1.0.1 true"}; !slices.Equal(refused, want) {
		t.Errorf("refused %q", refused)
	}
	if reply := s.answer(query(t, dnsmessage.Header{Response: true}, dnsmessage.TypeA, "a.test.")); reply != nil {
		t.Error("a response was answered")
	}
}

func TestOverAStream(t *testing.T) {
	s := Server{Addresses: newBook(t)}
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go s.ServeStream(theirs)
		return ours, nil
	}}
	if got, err := resolver.LookupHost(t.Context(), "a.test."); err != nil || !slices.Equal(got, []string{"127.1.0.2"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(query(f, dnsmessage.Header{}, dnsmessage.TypeA, "x.wild.test."))
	f.Add(query(f, dnsmessage.Header{}, dnsmessage.TypeA, "."))
	f.Add([]byte("\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xc0\x0c\x00\x01\x00\x01"))
	s := Server{newBook(f), func(string, bool) {}}
	f.Fuzz(func(t *testing.T, query []byte) {
		var reply dnsmessage.Message
		if packed := s.answer(query); packed != nil && (len(packed) > 512 || reply.Unpack(packed) != nil) {
			t.Errorf("the reply is %q", packed)
		}
	})
}
