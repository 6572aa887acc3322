//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"time"
)

// job is what a worker is told to do and time: run Command, or else fetch URL.
type job struct {
	Command []string
	URL     string
	Root    []byte // the server's certificate
	Size    int64
	// Count is how many requests to make. The time is that of one, unless they are Together.
	Count int
	// Fresh makes a connection for each request.
	Fresh bool
	// Together keeps every request's connection open until the next job.
	Together bool
}

// work is the worker's whole life: a line with a time for each job.
func work(jobs io.Reader, times io.Writer) error {
	f := fetcher{kept: map[string]*http.Transport{}, sink: make([]byte, 256<<10)}
	for decoder := json.NewDecoder(jobs); ; {
		var j job
		if err := decoder.Decode(&j); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		f.release()
		var err error
		start := time.Now()
		if j.Command != nil {
			err = finish(exec.Command(j.Command[0], j.Command[1:]...))
		} else {
			err = f.fetch(j)
		}
		if err != nil {
			return err
		}
		took := time.Since(start)
		if !j.Together {
			took /= time.Duration(max(j.Count, 1))
		}
		fmt.Fprintln(times, int64(took))
	}
}

type fetcher struct {
	kept map[string]*http.Transport // by URL
	held []*http.Transport
	sink []byte
}

func (f *fetcher) release() {
	for _, t := range f.held {
		t.CloseIdleConnections()
	}
	f.held = nil
}

func (f *fetcher) fetch(j job) (err error) {
	if f.kept[j.URL] == nil {
		if f.kept[j.URL], err = newTransport(j.Root); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(http.MethodGet, j.URL, nil)
	if err != nil {
		return err
	}
	request.Close = j.Fresh
	for range j.Count {
		transport := f.kept[j.URL]
		if j.Together {
			transport = transport.Clone()
			f.held = append(f.held, transport)
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, f.sink)
		response.Body.Close()
		if err != nil {
			return err
		} else if n != j.Size || response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s gave %s and %d bytes", j.URL, response.Status, n)
		}
	}
	return nil
}

// newTransport is for one URL. It looks the host up once, so no way pays for a resolver.
func newTransport(root []byte) (*http.Transport, error) {
	var once sync.Once
	var address string
	t := &http.Transport{DialContext: func(_ context.Context, network, named string) (net.Conn, error) {
		once.Do(func() {
			if found, err := net.ResolveTCPAddr("tcp4", named); err == nil {
				address = found.String()
			}
		})
		return net.Dial(network, address)
	}}
	if proxy := os.Getenv("HTTP_PROXY"); proxy != "" { // net/http would pass it by for loopback
		t.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	}
	if root == nil {
		return t, nil
	}
	certificate, err := x509.ParseCertificate(root)
	if err != nil {
		return nil, err
	}
	t.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	t.TLSClientConfig.RootCAs.AddCert(certificate)
	return t, nil
}
