package netdoor_test

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"syscall"
	"testing"
)

func TestAddressGuard(t *testing.T) {
	const wildcard, exact = "*.test:PORT", "a.test:PORT"
	for _, tt := range []struct{ address, refusedBy, hint, allowedBy string }{
		{"10.0.0.1", wildcard, "--sites a.test:PORT", exact},
		{"::ffff:192.168.0.1", wildcard, "--sites a.test:PORT", exact},
		{"fd12::1", "*:PORT", "--sites a.test:PORT", exact},
		{"127.0.0.1", exact, "--resolve a.test=127.0.0.1", "a.test=127.0.0.1"},
		{"::ffff:127.0.0.1", wildcard, "--resolve a.test=127.0.0.1", "a.test=::ffff:127.0.0.1"},
		{"169.254.0.7", exact, "--resolve a.test=169.254.0.7", "a.test=169.254.0.7"},
		{"64:ff9b::7f00:1", exact, "--resolve a.test=64:ff9b::7f00:1", "a.test=64:ff9b::7f00:1"},
	} {
		t.Run(tt.address, func(t *testing.T) {
			start := func(grants ...string) *session {
				w := serve(t, echo)
				w.addresses = map[string][]string{"a.test": {tt.address}}
				return open(t, w, grants...)
			}
			s := start(tt.refusedBy)
			s.expectReset("a.test")
			s.dial(s.proxy).send("CONNECT a.test:PORT HTTP/1.1\r\n\r\n").expectResponse(403, tt.hint)
			s.expectAudit("403 tcp a.test:PORT "+tt.hint, "403 http a.test:PORT "+tt.hint)
			s.expectCalls("a.test", "a.test")

			start(tt.refusedBy, tt.allowedBy).site("a.test").send("\x00").expect("\x00")
		})
	}
}

func TestOneRowMustAllowBothProtocolAndAddress(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		w := serve(t, echo)
		w.addresses = map[string][]string{"inside.test": {"10.0.0.1"}}
		s := open(t, w, "*:PORT", "http://inside.test:PORT", "http://outside.test:PORT")
		connect(s, "inside.test").send(get("inside.test")).expect(get("inside.test"))
		connect(s, "inside.test").send("\x00").expectEnd(syscall.ECONNRESET)
		connect(s, "outside.test").send("\x00").expect("\x00")
	})
}

func TestAPinReplacesTheResolver(t *testing.T) {
	s := open(t, serve(t, echo), "a.test:PORT", "a.test=127.0.0.5")
	s.site("a.test").send("\x00").expect("\x00")
	s.expectCalls("127.0.0.5")
}

func TestEachPermittedAddressIsTried(t *testing.T) {
	w := serve(t, echo)
	w.addresses = map[string][]string{"a.test": {"127.0.0.1", "fd12::1", "fd12::2", "0.0.0.0", "10.0.0.1", "10.0.0.2"}}
	w.before = func(ctx context.Context, address netip.AddrPort) error {
		switch address.Addr().String() {
		case "fd12::1":
			<-ctx.Done()
		case "10.0.0.2":
			return nil
		}
		return errors.New("refused")
	}
	s := open(t, w, "a.test:PORT")
	s.site("a.test").send("\x00").expect("\x00")
	s.expectCalls("a.test", "fd12::1", "10.0.0.1", "fd12::2", "10.0.0.2")
}

func TestUnreachableSite(t *testing.T) {
	w := &world{addresses: map[string][]string{"gone.test": nil, "down.test": {"10.0.0.1", "10.0.0.2"}}}
	w.before = func(_ context.Context, address netip.AddrPort) error {
		return errors.New(address.Addr().String() + " is down")
	}
	s := open(t, w, "http://gone.test:PORT", "down.test:PORT")
	s.site("gone.test").send(get("gone.test")).expectResponse(502, "no such host")
	s.dial(s.proxy).send("CONNECT down.test:PORT HTTP/1.1\r\n\r\n").expectResponse(502, "10.0.0.1 is down")
	s.expectReset("down.test")
	s.expectAudit("502 http gone.test:PORT", "502 http down.test:PORT", "502 tcp down.test:PORT")
	if reason := s.Stop()[2].Reason; !strings.Contains(reason, "10.0.0.2 is down") {
		t.Errorf("the reason is %q", reason)
	}
}
