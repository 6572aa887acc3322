package netdoor_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// mirror answers with what it was sent.
func mirror(w http.ResponseWriter, r *http.Request) {
	if offer := r.Header.Get("Upgrade"); offer != "" && r.URL.Path != "/decline" {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: %s\r\n\r\n", offer)
		_, _ = io.Copy(conn, buffered)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s%s%s.", r.Host, r.RequestURI, body, r.Trailer.Get("Sum"), r.Header.Get("Proxy-Authorization"))
}

func webWorld(t testing.TB) *world {
	server := httptest.NewServer(http.HandlerFunc(mirror))
	t.Cleanup(server.Close)
	return &world{server: server.Listener.Addr().String()}
}

func get(host string) string { return "GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n" }

// eachHTTPSite runs a test wherever the requests to a.test are checked one by one.
func eachHTTPSite(t *testing.T, world func(testing.TB) *world, test func(t *testing.T, connect func() client)) {
	for _, site := range []string{"http://a.test:PORT", "a.test:PORT"} {
		t.Run(site, func(t *testing.T) {
			eachFace(t, func(t *testing.T, connect func(*session, string) client) {
				s := open(t, world(t), site, "http://b.test:PORT")
				test(t, func() client { return connect(s, "a.test") })
			})
		})
	}
}

func TestEveryHostMustMatch(t *testing.T) {
	eachHTTPSite(t, webWorld, func(_ *testing.T, connect func() client) {
		connect().send(get("b.test")).expectResponse(403, `the Host \"b.test\" is not a.test`)
		connect().send("GET / HTTP/1.0\r\n\r\n").expectResponse(403, "Host")
		connect().send("GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n").expectResponse(403, "URL's host")
		connect().send("GET http://a.test/ HTTP/1.1\r\nHost: b.test\r\n\r\n").expectResponse(403, "Host")
		connect().send("CONNECT a.test:22 HTTP/1.1\r\nHost: a.test\r\n\r\n").expectResponse(403, "as a proxy")

		keptAlive := connect()
		keptAlive.send(get("a.test:PORT")).expectResponse(200, "a.test:PORT / ")
		keptAlive.send("\r\n"+get("A.TEST.")).expectResponse(200, "A.TEST. / ")
		keptAlive.send(get("b.test")).expectResponse(403, "Host")
		keptAlive.expectEnd(nil)

		pipelined := connect().send(strings.Repeat(get("a.test"), 100) + get("b.test") + get("a.test"))
		for range 100 {
			pipelined.expectResponse(200, "a.test / ")
		}
		pipelined.expectResponse(403, "Host")
		pipelined.expectEnd(nil)
	})
}

func TestBodiesAreNotRequests(t *testing.T) {
	const post = "POST / HTTP/1.1\r\nHost: a.test\r\n"
	eachHTTPSite(t, webWorld, func(_ *testing.T, connect func() client) {
		c, body := connect(), strings.Repeat(get("b.test"), 10000)
		c.send(fmt.Sprintf(post+"Content-Length: %d\r\n\r\n%s", len(body), body)).expectResponse(200, body)
		c.send(fmt.Sprintf(post+"Transfer-Encoding: chunked\r\n\r\n%x;ext=1\r\n%s\r\n1\r\n!\r\n0\r\nSum: 7\r\n\r\n", len(body), body)).expectResponse(200, body+"!7")
		c.send(post+"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n").expectResponse(100, "")
		c.send("hi").expectResponse(200, "hi")
		c.send(get("b.test")).expectResponse(403, "Host")
	})
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	eachHTTPSite(t, webWorld, func(_ *testing.T, connect func() client) {
		for _, fields := range []string{
			"Host: b.test", "Host : b.test", "X: 1\r\n Host: b.test", "X: 1\rHost: b.test",
			"Content-Length: 0\r\nTransfer-Encoding: chunked", "Content-Length: 0\r\nContent-Length: 1",
			"Content-Length: -1", "Transfer-Encoding: gzip", "Transfer-Encoding : chunked",
		} {
			connect().send("POST / HTTP/1.1\r\nHost: a.test\r\n"+fields+"\r\n\r\n").expectResponse(400, `"allowed":false`)
		}
		connect().send("POST / HTTP/1.0\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n").expectResponse(400, "ambiguous")
		connect().send("POST / HTTP/1.1\nHost: a.test\nContent-Length: 1\n\n!").expectResponse(200, "!")
	})
}

func TestABrokenChunkEndsTheConnection(t *testing.T) {
	const head = "POST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n"
	s := open(t, serve(t, echo), "http://a.test:PORT")
	c := s.site("a.test").send(head + "0\n\r\n" + get("b.test"))
	c.expect(head)
	c.expectEnd(nil)
	s.expectAudit("200 http a.test:PORT", "400 http a.test:PORT")
}

func TestSizeOfAHead(t *testing.T) {
	const start, end = "GET / HTTP/1.1\r\nHost: a.test\r\nX: ", "\r\n\r\n"
	fill := strings.Repeat("x", 64<<10-len(start+end))
	eachHTTPSite(t, webWorld, func(_ *testing.T, connect func() client) {
		c := connect()
		c.send(start+fill+end).expectResponse(200, "")
		c.send(start+fill+"x"+end).expectResponse(431, "64 KiB")
	})
}

func TestUpgrade(t *testing.T) {
	upgrade := func(path, to string) string {
		return "GET " + path + " HTTP/1.1\r\nHost: a.test\r\nConnection: Upgrade\r\nUpgrade: " + to + "\r\n\r\n"
	}
	eachHTTPSite(t, webWorld, func(_ *testing.T, connect func() client) {
		c := connect().send(get("a.test") + upgrade("/", "websocket") + "\x81early")
		c.expectResponse(200, "")
		c.expectResponse(101, "")
		c.expect("\x81early")
		c.send(get("b.test")).expect(get("b.test"))

		for _, unswitched := range []string{upgrade("/decline", "websocket"), upgrade("/", "h2c"), upgrade("/", "websocket, TLS/1.3")} {
			c := connect().send(unswitched + get("b.test"))
			c.expectResponse(200, "")
			c.expectResponse(403, "Host")
		}
	})
}

// scripted answers each request with the next reply, and then closes.
func scripted(replies ...string) func(testing.TB) *world {
	return func(t testing.TB) *world {
		return serve(t, func(conn *net.TCPConn) {
			in := bufio.NewReader(conn)
			for _, reply := range replies {
				if _, err := http.ReadRequest(in); err != nil {
					return
				}
				fmt.Fprint(conn, reply)
			}
		})
	}
}

func TestResponsesArriveAsSent(t *testing.T) {
	const switched = "HTTP/1.1 101 Switching Protocols\r\n\r\n"
	replies := []string{
		"HTTP/1.1 200 Fine\r\nx-b: 1\r\nX-A:2\r\nContent-Length: 99\r\n\r\n", // to HEAD
		"HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\n\r\n",
		"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n",
		fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(switched), switched),
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nSum: 7\r\n\r\n",
	}
	eachHTTPSite(t, scripted(append(replies, "unused")...), func(_ *testing.T, connect func() client) {
		c := connect().send("HEAD / HTTP/1.1\r\nHost: a.test\r\n\r\n" + strings.Repeat(get("a.test"), 4) + get("b.test"))
		c.expect(strings.Join(replies, ""))
		c.expectResponse(403, "Host")
	})
}

func TestEndsOfResponses(t *testing.T) {
	for _, reply := range []string{
		"HTTP/1.0 200 OK\r\n\r\nuntil the end",
		"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n",
		"HTTP/1.1 200 O",
		"not HTTP",
	} {
		eachHTTPSite(t, scripted(reply), func(_ *testing.T, connect func() client) {
			c := connect().send(get("a.test"))
			c.expect(reply)
			c.expectEnd(nil)
		})
	}
}

func TestAnUnaskedFor101OpensNothing(t *testing.T) {
	eachHTTPSite(t, scripted("HTTP/1.1 101 Switching Protocols\r\n\r\n", "reached"), func(_ *testing.T, connect func() client) {
		c := connect()
		c.send(get("a.test")).expectResponse(101, "")
		c.send(get("a.test")).expect("reached")

		c = connect()
		c.send(get("a.test")).expectResponse(101, "")
		c.send(get("b.test")).expectResponse(403, "Host")
	})
}

func TestAStreamIsNotHeldBack(t *testing.T) {
	const first = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nevent\r\nff\r\nhalf a chunk"
	eachHTTPSite(t, scripted(first, "never asked for"), func(_ *testing.T, connect func() client) {
		connect().send(get("a.test")).expect(first)
	})
}
