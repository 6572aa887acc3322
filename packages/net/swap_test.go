package netdoor_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// whichValue says what a request carried, in words that no scrubbing changes.
func whichValue(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("redirect"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	user, password, _ := r.BasicAuth()
	body, _ := io.ReadAll(r.Body)
	all := fmt.Sprint(r.Header, r.URL, user, password, string(body))
	fmt.Fprintf(w, "real=%t stand-in=%t", strings.Contains(all, token), strings.Contains(all, "standin"))
}

const (
	swapped   = "real=true stand-in=false"
	untouched = "real=false stand-in=true"
)

func TestTheSwapIsInCredentialHeadersOnly(t *testing.T) {
	eachVersion(t, func(t *testing.T, h2 bool) {
		r := read(t, h2, whichValue, wholeSite, binding)
		basic := func(pair string) string {
			return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
		}
		headers := []string{"Authorization: Bearer STANDIN", "Authorization: token STANDIN", "X-Api-Key: STANDIN", "Private-Token: STANDIN", basic("ada:" + r.standIn), basic(r.standIn + ":")}
		for _, header := range headers {
			r.expect(r.request("GET", "https://example.com/", nil, header), 200, swapped)
		}
		r.expect(r.request("POST", "https://example.com/"+r.standIn+"?key="+r.standIn, strings.NewReader(r.standIn), "User-Agent: STANDIN"), 200, untouched)
		if int(r.unwraps.Load()) != len(headers) {
			t.Errorf("the kms was asked %d times", r.unwraps.Load())
		}
		r.revoked.Store(true)
		r.expect(r.request("GET", "https://example.com/", nil, headers[0]), 403, "no row grants unwrap")
	})
}

func TestASecretGoesToItsSiteOnly(t *testing.T) {
	// The other site is read too, by its path row.
	r := read(t, true, whichValue, wholeSite, binding, `{"resource":"other.example.com:443/a","op":"tls"}`, `{"resource":"example.com:8443","op":"tls"}`)
	for address, want := range map[string]string{
		"https://example.com/a": swapped, "https://other.example.com/a": untouched, "https://example.com:8443/a": untouched,
		"https://example.com/?redirect=/a": swapped, "https://example.com/?redirect=https://other.example.com/a": untouched,
	} {
		r.expect(r.request("GET", address, nil, "X-Api-Key: STANDIN"), 200, want)
	}
	r.expect(r.request("GET", "https://example.com/", nil, "X-Api-Key: STANDIN", "Host: other.example.com"), 403, "Host")
}

func TestPlainHTTPNeedsABindingThatSaysSo(t *testing.T) {
	for op, want := range map[string]string{"tls": untouched, "tcp": untouched, "http": swapped} {
		r := read(t, false, whichValue, `{"resource":"example.com:81","op":"http"}`, `{"resource":"example.com:81","op":"`+op+`","where":{"secret":"TOKEN"}}`)
		r.expect(r.request("GET", "http://example.com:81/", nil, "X-Api-Key: STANDIN"), 200, want)
	}
}

func TestABindingGrantsNothing(t *testing.T) {
	r := read(t, true, whichValue, onlyGET, binding)
	r.expect(r.request("GET", "https://example.com/Docs", nil, "X-Api-Key: STANDIN"), 200, swapped)
	r.expect(r.request("GET", "https://example.com/admin", nil, "X-Api-Key: STANDIN"), 403, "this path")
	if r.unwraps.Load() != 1 {
		t.Error("a refused request used the secret")
	}
}

func compressed[W io.WriteCloser](encoding string, open func(io.Writer) W) func(http.ResponseWriter, string) {
	return func(w http.ResponseWriter, text string) {
		w.Header().Set("Content-Encoding", encoding)
		out := open(w)
		fmt.Fprint(out, text)
		out.Close()
	}
}

var echoes = map[string]func(w http.ResponseWriter, text string){
	"body":    func(w http.ResponseWriter, text string) { fmt.Fprint(w, text) },
	"header":  func(w http.ResponseWriter, text string) { w.Header().Set("Echo", text) },
	"gzip":    compressed("gzip", gzip.NewWriter),
	"deflate": compressed("deflate", zlib.NewWriter),
	"trailer": func(w http.ResponseWriter, text string) {
		_ = http.NewResponseController(w).Flush()
		w.Header().Set(http.TrailerPrefix+"Echo", text)
	},
	"interim": func(w http.ResponseWriter, text string) {
		w.Header().Set("Link", text)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Del("Link")
	},
	"chunks": func(w http.ResponseWriter, text string) {
		for _, c := range text {
			fmt.Fprint(w, string(c))
			_ = http.NewResponseController(w).Flush()
		}
	},
}

func TestAnEchoIsScrubbed(t *testing.T) {
	eachVersion(t, func(t *testing.T, h2 bool) {
		r := read(t, h2, func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			echoes[r.URL.Path[1:]](w, "<"+password+"> "+url.QueryEscape(password)+" "+r.Header.Get("Authorization"))
		}, wholeSite, binding)
		for place := range echoes {
			everything := func(password string) string {
				var all bytes.Buffer
				request := r.request("GET", "https://example.com/"+place, nil, "Accept-Encoding: br, gzip")
				request.SetBasicAuth("ada", password)
				response := must(r.Do(request.WithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
					Got1xxResponse: func(_ int, h textproto.MIMEHeader) error { return http.Header(h).Write(&all) },
				}))))
				defer response.Body.Close()
				must(all.ReadFrom(response.Body))
				return fmt.Sprint(all.String(), response.Header, response.Trailer)
			}
			got, encoded := everything(r.standIn), base64.StdEncoding.EncodeToString([]byte("ada:"+token))
			if !strings.Contains(got, "<"+strings.Repeat("*", len(token))+">") || strings.Contains(got, "c09e55") || strings.Contains(got, encoded[8:16]) {
				t.Errorf("in the %s: %s", place, got)
			}
			if got := everything("ordinary"); !strings.Contains(got, "<ordinary>") {
				t.Errorf("other text in the %s: %s", place, got)
			}
		}
	})
}

// If it were held back there, that site and the app could guess the secret a byte at a time.
func TestAnotherSitesReplyIsNotComparedWithTheSecret(t *testing.T) {
	r := read(t, true, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, token) },
		wholeSite, binding, `{"resource":"other.example.com:443","op":"tls"}`, `{"resource":"other.example.com:443","op":"tls","where":{"secret":"OTHER"}}`,
		`{"resource":`+strconv.Quote(t.TempDir()+"/r.jsonl")+`,"op":"record"}`)
	r.expect(r.request("GET", "https://example.com/", nil, "X-Api-Key: STANDIN"), 200, "****")
	r.expect(r.request("GET", "https://other.example.com/", nil), 200, token)
}

func TestAReplyThatCannotBeCleanedIsWithheld(t *testing.T) {
	r := read(t, false, func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Api-Key")
		hijack(w, map[string]string{
			"/asked":     "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + r.Header.Get("Accept-Encoding"),
			"/encoded":   "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n" + key,
			"/malformed": "HTTP/1.1 " + key + "\r\n\r\n",
		}[r.URL.Path]).Close()
	}, wholeSite, binding)
	get := func(path string, status int, inBody string) string {
		return r.expect(r.request("GET", "https://example.com"+path, nil, "X-Api-Key: STANDIN", "Accept-Encoding: br"), status, inBody)
	}
	if all := fmt.Sprint(get("/asked", 200, "identity"), get("/encoded", 502, "encoding"), get("/malformed", 502, "***"), r.Stop()); strings.Contains(all, token) {
		t.Errorf("the replies and the log are %s", all)
	}
}

func TestAWebSocketIsCarriedAndScrubbed(t *testing.T) { eachVersion(t, testWebSocket) }

// With a server that offers HTTP/2, both sides must still choose HTTP/1.1 for the upgrade.
func testWebSocket(t *testing.T, h2 bool) {
	const switching = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
	frame := func(first byte, text string) string { return string([]byte{first, byte(len(text))}) + text }
	handler := func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Api-Key") + r.Header.Get("Sec-Websocket-Extensions")
		conn := hijack(w, switching+frame(0x01, "<"+key[:5])+frame(0x89, "ping")+frame(0x80, key[5:]+">"))
		defer conn.Close()
		_, _ = io.Copy(conn, conn)
	}
	upgrade := func(r *reading) *http.Request {
		r.Timeout = 0 // with one, the body cannot be written to
		return r.request("GET", "https://example.com/", nil, "Connection: Upgrade", "Upgrade: websocket", "X-Api-Key: STANDIN", "Sec-WebSocket-Extensions: permessage-deflate")
	}
	r := read(t, h2, handler, wholeSite, binding)
	conn := must(r.Do(upgrade(r))).Body.(io.ReadWriteCloser)
	defer conn.Close()
	// The last message ends as the secret begins, and must not wait for more.
	fmt.Fprint(conn, frame(0x81, token[:4]))
	want := frame(0x01, "<") + frame(0x89, "ping") + frame(0x80, strings.Repeat("*", len(token))+">") + frame(0x81, token[:4])
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
	sized := read(t, false, handler, `{"resource":"example.com:443","op":"tls","where":{"max_bytes":9}}`)
	sized.expect(upgrade(sized), 403, "WebSocket")
}
