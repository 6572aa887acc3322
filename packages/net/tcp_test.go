package netdoor_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestNoProtocolStalls(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		s := open(t, serve(t, echo), "a.test:PORT")
		for _, first := range []string{
			"\x00\x00\x00\x08\x04\xd2\x16\x2f", // PostgreSQL asks for TLS
			"SSH-2.0-x\r\n", "*1\r\n$4\r\nPING\r\n", "GET key\r\n", "PRI * HTTP/2.0\r\n\r\n",
			"ping", "GET ", "\x16", "\x16\x03\x01", strings.Repeat("a", 100<<10),
		} {
			c := connect(s, "a.test")
			c.send(first).expect(first)
			c.send("\x00more").expect("\x00more")
		}
	})
}

func TestServerSpeaksFirst(t *testing.T) {
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		s := open(t, serve(t, func(conn *net.TCPConn) {
			fmt.Fprint(conn, "220 ready\r\n")
			echo(conn)
		}), "a.test:PORT")
		c := connect(s, "a.test")
		c.expect("220 ready\r\n")
		c.send("EHLO x\r\n").expect("EHLO x\r\n")
		s.expectAudit("200 tcp a.test:PORT")
	})
}

func TestARequestInPiecesIsStillChecked(t *testing.T) {
	s := open(t, serve(t, echo), "a.test:PORT")
	for host, allowed := range map[string]bool{"a.test": true, "b.test": false} {
		c := s.site("a.test")
		c.send("GET / HTTP/1.1\r").expect("GET / HTTP/1.1\r")
		rest := "\nHost: " + host + "\r\n\r\n"
		c.send(rest)
		if allowed {
			c.expect(rest)
		} else {
			c.expectResponse(403, "Host")
		}
	}
}

func TestHalfClose(t *testing.T) {
	data := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[1:])
	want := fmt.Sprintf("%x", sha256.Sum256(data))
	digest := func(r io.Reader) string {
		sum := sha256.New()
		_, _ = io.Copy(sum, r)
		return fmt.Sprintf("%x", sum.Sum(nil))
	}
	eachFace(t, func(t *testing.T, connect func(*session, string) client) {
		c := connect(open(t, serve(t, func(conn *net.TCPConn) { fmt.Fprint(conn, digest(conn)) }), "a.test:PORT"), "a.test")
		must(c.Write(data))
		_ = c.CloseWrite()
		c.expect(want)
		c.expectEnd(nil)

		heard := make(chan string, 1)
		c = connect(open(t, serve(t, func(conn *net.TCPConn) {
			_, _ = io.Copy(conn, bytes.NewReader(data))
			_ = conn.CloseWrite()
			heard <- digest(conn)
		}), "a.test:PORT"), "a.test")
		got := digest(c.in)
		must(c.Write(data))
		c.Close()
		if got != want || <-heard != want {
			t.Error("bytes were lost after the server's half-close")
		}
	})
}

func TestAResetIsNotPassedOnAsAnEnd(t *testing.T) {
	s := open(t, serve(t, func(conn *net.TCPConn) {
		_, _ = conn.Read(make([]byte, 1))
		_ = conn.SetLinger(0)
	}), "a.test:PORT")
	s.site("a.test").send("\x00").expectEnd(syscall.ECONNRESET)
}

func TestStoppingEndsOpenConnections(t *testing.T) {
	s := open(t, serve(t, echo), "a.test:PORT")
	c := s.site("a.test")
	c.send("\x00").expect("\x00")
	s.Stop()
	if _, err := c.in.ReadByte(); err == nil || os.IsTimeout(err) {
		t.Errorf("the connection outlived the door: %v", err)
	}
}
