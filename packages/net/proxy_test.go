package netdoor_test

import (
	"strings"
	"testing"
)

func proxyGet(host, path string) string {
	return "GET http://" + host + ":PORT" + path + " HTTP/1.1\r\nHost: " + host + "\r\nProxy-Authorization: secret\r\n\r\n"
}

func TestProxyGoesFromSiteToSite(t *testing.T) {
	s := open(t, webWorld(t), "http://a.test:PORT", "b.test:PORT")
	c := s.dial(s.proxy).send(proxyGet("a.test", "/x/../%2f?q=|") + proxyGet("a.test", "?q") + proxyGet("b.test", "") + proxyGet("c.test", "/"))
	c.expectResponse(200, "a.test /x/../%2f?q=| .")
	c.expectResponse(200, "a.test /?q .")
	c.expectResponse(200, "b.test / .")
	c.expectResponse(403, "--sites http://c.test:PORT")
	s.expectAudit("200 http a.test:PORT", "200 http b.test:PORT", "403 http c.test:PORT --sites http://c.test:PORT")
	s.expectCalls("a.test", public, "b.test", public)
}

func TestProxyChecksTheHostToo(t *testing.T) {
	s := open(t, webWorld(t), "http://a.test:PORT", "https://b.test:PORT")
	c := s.dial(s.proxy)
	c.send(proxyGet("a.test", "/")).expectResponse(200, "")
	c.send("GET http://a.test:PORT/ HTTP/1.1\r\nHost: b.test\r\n\r\n").expectResponse(403, "Host")
	s.dial(s.proxy).send(proxyGet("b.test", "/")).expectResponse(403, "--sites http://b.test:PORT")
}

func TestConnectAfterARequestAndWithEarlyData(t *testing.T) {
	s := open(t, webWorld(t), "http://a.test:PORT", "b.test:PORT")
	c := s.dial(s.proxy).send(proxyGet("a.test", "/") + "CONNECT B.test:PORT HTTP/1.1\r\n\r\n" + get("b.test"))
	c.expectResponse(200, "a.test")
	c.expect("HTTP/1.1 200 OK\r\n\r\n")
	c.expectResponse(200, "b.test")
}

func TestAnyPublicHost(t *testing.T) {
	s := open(t, serve(t, echo), "*:PORT")
	s.site("a.test").send("\x00").expect("\x00")
	s.tunnel(public).send("\x00").expect("\x00")
	for _, host := range []string{"10.0.0.1", "127.0.0.1", "localhost", "[::1]"} {
		s.dial(s.proxy).send("CONNECT "+host+":PORT HTTP/1.1\r\n\r\n").expectResponse(403, "--sites "+host+":PORT")
	}
	s.expectReset("127.0.0.1")
	s.expectCalls("a.test", public, public)
}

func TestNoHintFromTextThatIsNoSite(t *testing.T) {
	s := open(t, serve(t, echo), "*:443", "*.a.test")
	lines := []string{
		"CONNECT a;reboot:443", "CONNECT $(x):443", "CONNECT *.a.test:443", "CONNECT 2130706433:443", "CONNECT a.test",
		"CONNECT a.test:0", "CONNECT \x1b[2J:443", "GET /", "GET https://x.a.test/", "GET http://user:secret@a.test/",
	}
	for _, line := range lines {
		s.dial(s.proxy).send(line+" HTTP/1.1\r\nHost: a.test\r\n\r\n").expectResponse(400, "")
	}
	s.expectCalls()
	entries := s.Stop()
	for _, e := range entries {
		if e.Hint != "" || strings.Contains(e.String(), "secret") {
			t.Errorf("got %v", e)
		}
	}
	if len(entries) != len(lines) {
		t.Errorf("%d entries for %d requests", len(entries), len(lines))
	}
}
