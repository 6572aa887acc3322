package netdoor_test

import (
	"bytes"
	"io"
	"net/http"
	"testing"
	"time"
)

func TestAnEarlyAnswerEndsAnUpload(t *testing.T) {
	r := read(t, true, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "sign in", http.StatusUnauthorized) }, wholeSite, binding)
	for range 20 {
		r.expect(r.request("PUT", "https://example.com/", bytes.NewReader(make([]byte, 2<<20))), http.StatusUnauthorized, "sign in")
	}
	stalled, more := io.Pipe()
	defer more.Close()
	r.expect(r.request("PUT", "https://example.com/", stalled), http.StatusUnauthorized, "sign in")
}

func TestRequestsPastTheLimitAreRefusedAtOnce(t *testing.T) {
	const limit = 1024
	r := read(t, true, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/slow" {
			_ = http.NewResponseController(w).Flush()
			<-request.Context().Done()
		}
	}, wholeSite, binding)
	var open []*http.Response
	for range limit {
		open = append(open, must(r.Get("https://example.com/slow")))
	}
	r.expect(r.request("GET", "https://example.com/", nil), http.StatusServiceUnavailable, "1024 requests are open")
	for _, response := range open {
		response.Body.Close()
	}
	for end := time.Now().Add(hung); ; time.Sleep(time.Millisecond) {
		response := must(r.Get("https://example.com/"))
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return
		} else if time.Now().After(end) {
			t.Fatal("no request is served after the others have ended")
		}
	}
}
