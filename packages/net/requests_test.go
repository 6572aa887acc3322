package netdoor_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const onlyGET = `{"resource":"example.com:443/Docs","op":"tls","where":{"methods":["GET"]}}`

func TestOnlyGETUnderOnePath(t *testing.T) {
	eachVersion(t, func(t *testing.T, h2 bool) {
		narrow, whole := read(t, h2, requestLine, onlyGET), read(t, h2, requestLine, wholeSite)
		narrow.expect(narrow.request("GET", "https://example.com/Docs", nil), 200, map[bool]string{false: "HTTP/1.1", true: "HTTP/2.0"}[h2])
		for _, tt := range []struct{ method, path, header, reason string }{
			{"POST", "/Docs/a", "", "method"},
			{"HEAD", "/Docs/a", "", ""},
			{"GET", "/", "", "this path"},
			{"GET", "/docs/a", "", "--sites https://example.com/docs/a"},
			{"GET", "/Docs2", "", "this path"},
			{"GET", "/Docs%2Fa", "", "this path"},
			{"GET", "//Docs/a", "", "this path"},
			{"GET", "/Docs/../a", "", "dot segment"},
			{"GET", "/Docs/./a", "", "dot segment"},
			{"GET", "/Docs/%2E%2e/a", "", "dot segment"},
			{"GET", "/Docs/a%2F..%2F..%2Fb", "", "dot segment"},
			{"GET", "/Docs/a", "Host: other.example.com", "is not example.com"},
			{"GET", "/Docs/a", "X-Http-Method-Override: delete", "method"},
			{"GET", "/Docs/a", "X-Original-Url: /admin", "this path"},
		} {
			headers := strings.FieldsFunc(tt.header, func(r rune) bool { return r == '\n' })
			narrow.expect(narrow.request(tt.method, "https://example.com"+tt.path, nil, headers...), 403, tt.reason)
			whole.expect(whole.request(tt.method, "https://example.com"+tt.path, nil, headers...), 200, "")
		}
		if lines := narrow.Stop(); narrow.served.Load() != 1 || len(lines) != 15 {
			t.Errorf("the server had %d requests, and the log has %v", narrow.served.Load(), lines)
		}
	})
}

func TestAPathIsForwardedAsItWasSent(t *testing.T) {
	eachVersion(t, func(t *testing.T, h2 bool) {
		r := read(t, h2, requestLine, onlyGET)
		for _, target := range []string{"/Docs/", "/%44ocs/a%2fb%2F", "/Docs//a;b", "/Docs/..a/b../...", "/Docs/{a}|^%41", "/Docs?", "/Docs?a=/../;b=%zz"} {
			request := r.request("GET", "https://example.com", nil)
			request.URL.Opaque, request.URL.RawQuery, request.URL.ForceQuery = strings.Cut(target, "?")
			r.expect(request, 200, "GET "+target+" ")
		}
	})
}

func TestPathRowsOnPlainHTTP(t *testing.T) {
	r := read(t, false, requestLine, `{"resource":"example.com:80/a","op":"http"}`, `{"resource":"whole.test:80","op":"http"}`)
	r.expect(r.request("GET", "http://whole.test/b", nil), 200, "GET /b ")
	r.expect(r.request("POST", "http://example.com/a/b", strings.NewReader("12")), 200, "POST /a/b HTTP/1.1 2")
	r.expect(r.request("GET", "http://example.com/b", nil), 403, "this path")
	r.expect(r.request("GET", "http://whole.test/b", nil), 200, "GET /b ")
	r.expect(r.request("GET", "http://absent.test/a", nil), 403, "no row allows absent.test")
}

func TestAWildcardDoesNotBorrowAPathRowsReach(t *testing.T) {
	rows := []string{`{"resource":"a.example.com:443/open","op":"tls"}`, `{"resource":"*.example.com:443","op":"tls"}`}
	for address, status := range map[string]int{"10.0.0.1": 403, public: 200} {
		r := read(t, true, requestLine, rows...)
		r.world.addresses = map[string][]string{"a.example.com": {address}}
		r.expect(r.request("GET", "https://a.example.com/open", nil), 200, "")
		r.expect(r.request("GET", "https://a.example.com/admin", nil), status, "")
	}
}

func TestTheServerIsVerified(t *testing.T) {
	r := read(t, true, requestLine, onlyGET, `{"resource":"impostor.test:443/Docs","op":"tls"}`)
	r.expect(r.request("GET", "https://impostor.test/Docs", nil), 502, "certificate is valid for")
	r.expect(r.request("GET", "https://example.com/Docs", nil), 200, "")
}

func TestSizesOfBodies(t *testing.T) {
	eachVersion(t, func(t *testing.T, h2 bool) {
		r := read(t, h2, requestLine, wholeSite, `{"resource":"example.com:443/up","op":"tls","where":{"max_bytes":4,"total":{"max":9}}}`)
		stated := func(text string) io.Reader { return strings.NewReader(text) }
		unstated := func(text string) io.Reader { return io.MultiReader(strings.NewReader(text)) }
		r.expect(r.request("PUT", "https://example.com/up", stated("12345")), 403, "larger")
		r.expect(r.request("PUT", "https://example.com/up", unstated("12345")), 403, "larger")
		r.expect(r.request("PUT", "https://example.com/up", stated("1234")), 200, " 4")
		r.expect(r.request("PUT", "https://example.com/up", unstated("1234")), 200, " 4")
		r.expect(r.request("PUT", "https://example.com/up", unstated("12")), 403, "9 bytes")
		r.expect(r.request("PUT", "https://example.com/up", stated("12")), 403, "9 bytes")
		r.expect(r.request("PUT", "https://example.com/free", unstated("1234567890")), 200, " 10")
	})
}

func TestACountHoldsUnderConcurrentRequests(t *testing.T) {
	r := read(t, true, requestLine, `{"resource":"example.com:443","op":"tls","where":{"count":{"max":7}}}`)
	var requests sync.WaitGroup
	var refused atomic.Int32
	for range 30 {
		requests.Go(func() {
			if response, err := r.Get("https://example.com/"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusForbidden {
				refused.Add(1)
			}
		})
	}
	requests.Wait()
	if r.served.Load() != 7 || refused.Load() != 23 {
		t.Errorf("%d were served and %d refused", r.served.Load(), refused.Load())
	}
}

func TestALimitedSiteTakesNoOtherProtocol(t *testing.T) {
	for limit, want := range map[string]string{`,"where":{"count":{"max":1}}`: "takes only HTTP", "": "allowed"} {
		r := read(t, false, requestLine, `{"resource":"example.com:81","op":"http"`+limit+`}`, `{"resource":"example.com:81","op":"tcp"}`)
		c := (&session{TB: t}).dial(r.Listen("proxy")).send("CONNECT example.com:81 HTTP/1.1\r\n\r\n")
		c.expect("HTTP/1.1 200 OK\r\n\r\n")
		_, _ = io.ReadAll(c.send("\x00\r\n\r\n").in)
		if got := r.Stop()[0].String(); !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}

// Each line is sent only when the one before has come back, so any buffering would hang.
func TestBothDirectionsStream(t *testing.T) {
	eachVersion(t, func(t *testing.T, h2 bool) {
		r := read(t, h2, func(w http.ResponseWriter, r *http.Request) {
			control := http.NewResponseController(w)
			_ = control.EnableFullDuplex()
			w.Header().Set("Trailer", "Received")
			for lines := bufio.NewScanner(r.Body); control.Flush() == nil && lines.Scan(); {
				fmt.Fprintf(w, "data: %s\n", lines.Text())
			}
			w.Header().Set("Received", r.Trailer.Get("Sent"))
		}, wholeSite, binding)
		body, sender := io.Pipe()
		request := r.request("POST", "https://example.com/", body, "X-Api-Key: STANDIN")
		request.Trailer = http.Header{"Sent": {"three"}}
		response := must(r.Do(request))
		defer response.Body.Close()
		replies := bufio.NewReader(response.Body)
		for i := range 3 {
			fmt.Fprintln(sender, i)
			if got := must(replies.ReadString('\n')); got != fmt.Sprintln("data:", i) {
				t.Fatalf("got %q", got)
			}
		}
		sender.Close()
		if rest := must(io.ReadAll(replies)); len(rest) > 0 || response.Trailer.Get("Received") != "three" {
			t.Errorf("the end is %q, with %v", rest, response.Trailer)
		}
	})
}

func TestFetch(t *testing.T) {
	r := read(t, true, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "https://other.example.com/?"+r.Header.Get("X-Api-Key"))
		w.WriteHeader(http.StatusFound)
		_, _ = io.Copy(w, r.Body)
	}, `{"resource":"example.com:443/a","op":"tls"}`, binding)
	for body, want := range map[string]string{
		`"url":"https://example.com/a","method":"PUT","body":"é"`:                   `"body":"é"`,
		`"url":"https://example.com/a","method":"PUT","body_base64":"/wA="`:         `"body_base64":"/wA="`,
		`"url":"https://example.com/a","headers":{"x-api-key":"` + r.standIn + `"}`: `"Location":["https://other.example.com/?****`,
	} {
		if status, got := r.Call("POST", "/v0/fetch", "{"+body+"}"); status != 200 || !strings.Contains(got, `"status":302`) || !strings.Contains(got, want) {
			t.Errorf("%s: got %d %s", body, status, got)
		}
	}
	if status, got := r.Call("POST", "/v0/fetch", `{"url":"https://example.com/b"}`); status != 403 || r.served.Load() != 3 {
		t.Errorf("got %d %s after %d requests", status, got, r.served.Load())
	}
}
