package netdoor_test

import (
	"bufio"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
)

func secureWorld(t testing.TB) *world {
	server := httptest.NewUnstartedServer(http.HandlerFunc(mirror))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return &world{server: server.Listener.Addr().String()}
}

// fetch makes one HTTPS request. The server's certificate is not what is under test.
func fetch(conn net.Conn, sni string) error {
	secure := tls.Client(conn, &tls.Config{ServerName: sni, InsecureSkipVerify: true})
	if _, err := secure.Write([]byte("GET / HTTP/1.0\r\n\r\n")); err != nil {
		return err
	}
	_, err := http.ReadResponse(bufio.NewReader(secure), nil)
	return err
}

func TestSNIMustMatch(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		s := open(t, secureWorld(t), "https://a.test:PORT", "https://b.test:PORT")
		for _, tt := range []struct {
			sni     string
			allowed bool
		}{{"a.test", true}, {"A.Test", true}, {"b.test", false}, {"x.a.test", false}, {"", false}} {
			err := fetch(connect(s, "a.test"), tt.sni)
			if tt.allowed != (err == nil) || err != nil && !strings.Contains(err.Error(), "access denied") {
				t.Errorf("with the SNI %q: %v", tt.sni, err)
			}
		}
		s.expectAudit("200 tls a.test:PORT", "200 tls a.test:PORT", "403 tls a.test:PORT", "403 tls a.test:PORT", "403 tls a.test:PORT")
	})
}

func TestWrongSNIReachesNoServer(t *testing.T) {
	s := open(t, secureWorld(t), "https://a.test:PORT")
	if fetch(s.site("a.test"), "b.test") == nil {
		t.Error("the request went through")
	}
	s.expectCalls()
	if err := fetch(s.site("a.test"), "a.test"); err != nil {
		t.Error(err)
	}
	s.expectCalls("a.test", public)
}

// dribble writes a byte at a time.
type dribble struct{ net.Conn }

func (d dribble) Write(b []byte) (int, error) {
	for i := range b {
		if _, err := d.Conn.Write(b[i : i+1]); err != nil {
			return i, err
		}
	}
	return len(b), nil
}

func TestTLSIsCheckedOnATCPSite(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		s := open(t, secureWorld(t), "a.test:PORT")
		if err := fetch(dribble{connect(s, "a.test")}, "a.test"); err != nil {
			t.Error(err)
		}
		if fetch(dribble{connect(s, "a.test")}, "b.test") == nil {
			t.Error("another SNI went through")
		}
		s.expectAudit("200 tcp a.test:PORT", "200 tcp a.test:PORT", "403 tls a.test:PORT")
	})
}

func TestAnAddressNeedsNoSNI(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		s := open(t, secureWorld(t), "https://127.0.0.9:PORT")
		if err := fetch(connect(s, "127.0.0.9"), ""); err != nil {
			t.Error(err)
		}
		if fetch(connect(s, "127.0.0.9"), "a.test") == nil {
			t.Error("a name went through to an address")
		}
	})
}

func TestARowAllowsOneProtocol(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		s := open(t, secureWorld(t), "https://tls.test:PORT", "http://http.test:PORT", "http://both.test:PORT", "https://both.test:PORT")
		connect(s, "tls.test").send(get("tls.test")).expectResponse(403, "--sites http://tls.test:PORT")
		connect(s, "tls.test").send("SSH-2.0-x\r\n").expectEnd(syscall.ECONNRESET)
		connect(s, "http.test").send("PRI * HTTP/2.0\r\n\r\n").expectEnd(syscall.ECONNRESET)
		if fetch(connect(s, "http.test"), "http.test") == nil {
			t.Error("TLS went through to an HTTP site")
		}
		if err := fetch(connect(s, "both.test"), "both.test"); err != nil {
			t.Error(err)
		}
		s.expectAudit(
			"403 http tls.test:PORT --sites http://tls.test:PORT",
			"403 tcp tls.test:PORT --sites tls.test:PORT",
			"403 tcp http.test:PORT --sites http.test:PORT",
			"403 tls http.test:PORT --sites https://http.test:PORT",
			"200 tls both.test:PORT",
		)
	})
}

func TestBrokenHello(t *testing.T) {
	s := open(t, secureWorld(t), "https://a.test:PORT")
	s.site("a.test").send("\x16\x03\x01\x00\x05\x01\x00\x00\x01\x00").expectEnd(syscall.ECONNRESET)
	s.expectAudit("400 tls a.test:PORT")
	s.expectCalls()
}
