package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Site is a server on the host's loopback, under a name that only --resolve knows.
type Site struct {
	Name string
	Port int
	// URL has the name, and Direct has localhost, for use outside a sandbox.
	URL, Direct string

	requests atomic.Int64
}

// Address returns name:port.
func (s *Site) Address() string { return net.JoinHostPort(s.Name, strconv.Itoa(s.Port)) }

// Flags returns the flags of contain that allow the site, and then more.
func (s *Site) Flags(more ...string) []string {
	return append([]string{"--sites", s.Address(), "--resolve", s.Name + "=127.0.0.1"}, more...)
}

// Requests counts the HTTP requests that have reached it.
func (s *Site) Requests() int { return int(s.requests.Load()) }

// Text answers every request with the same body.
func Text(body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

// HTTP serves plain HTTP until the test ends.
func (w *World) HTTP(name string, handler http.Handler) *Site {
	server, site := w.server("http", name, handler)
	server.Start()
	return site
}

// HTTPS serves TLS until the test ends, and sets the variables with which the
// user's programs trust its CA, the file ~/ca.pem.
func (w *World) HTTPS(name string, handler http.Handler) *Site {
	w.t.Helper()
	server, site := w.server("https", name, handler)
	w.startTLS(server, name, "localhost")
	return site
}

// HTTP2 is [World.HTTPS] for a server that speaks HTTP/2 as well.
func (w *World) HTTP2(name string, handler http.Handler) *Site {
	w.t.Helper()
	server, site := w.server("https", name, handler)
	server.EnableHTTP2 = true
	w.startTLS(server, name, "localhost")
	return site
}

// nextAddress numbers the loopback addresses that [World.StandIn] listens on.
var nextAddress atomic.Int32

// StandIn is [World.HTTPS] on port 443, for hosts whose names a program has built
// in. It returns the flags that pin them to it, which allow nothing by themselves.
func (w *World) StandIn(handler http.Handler, names ...string) (flags []string) {
	w.t.Helper()
	NeedOffline(w.t)
	n := nextAddress.Add(1)
	address := fmt.Sprintf("127.9.%d.%d", n/250, n%250+1)
	listener, err := net.Listen("tcp", address+":443")
	w.must(err)
	server, _ := w.server("https", names[0], handler)
	server.Listener.Close()
	server.Listener = listener
	w.startTLS(server, names...)
	for _, name := range names {
		flags = append(flags, "--resolve", name+"="+address)
	}
	return flags
}

func (w *World) startTLS(server *httptest.Server, names ...string) {
	w.t.Helper()
	ca, err := authority()
	w.must(err)
	leaf, err := issue(&x509.Certificate{Subject: pkix.Name{CommonName: names[0]}, DNSNames: names}, ca)
	w.must(err)
	file := w.Write("~/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})))
	w.Env = w.With("SSL_CERT_FILE="+file, "CURL_CA_BUNDLE="+file, "GIT_SSL_CAINFO="+file, "NODE_EXTRA_CA_CERTS="+file).Env
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*leaf}}
	server.StartTLS()
}

func (w *World) server(scheme, name string, handler http.Handler) (*httptest.Server, *Site) {
	site := &Site{Name: name}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	site.locate(scheme, server.Listener)
	return server, site
}

func (s *Site) locate(scheme string, listener net.Listener) {
	s.Port = listener.Addr().(*net.TCPAddr).Port
	s.URL, s.Direct = scheme+"://"+s.Address(), scheme+"://localhost:"+strconv.Itoa(s.Port)
}

var authority = sync.OnceValues(func() (*tls.Certificate, error) {
	return issue(&x509.Certificate{Subject: pkix.Name{CommonName: "test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, nil)
})

// issue signs a certificate for a new key, with that key itself if there is no CA.
func issue(template *x509.Certificate, ca *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, &key.PublicKey, ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// nextPort is below the kernel's own range, so no other listener takes a port
// between its choice and its use.
var nextPort atomic.Int32

// FreePort returns a port of the host's loopback that no other test is given.
func FreePort() int {
	for {
		port := 20000 + int(nextPort.Add(1))
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			listener.Close()
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return port
		}
	}
}
