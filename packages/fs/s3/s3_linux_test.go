package s3

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/fs/s3/s3test"
	"github.com/sharness-ai/sharness-go/packages/net/direct"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestOnAMock(t *testing.T) {
	m, b := newMock(t)
	onServer(t, b)
	m.locked(func() {
		for key := range m.objects {
			if !strings.HasPrefix(key, "tests/") || strings.Contains(key, ".sharness-tmp-") {
				t.Errorf("%s is left in the bucket", key)
			}
		}
		if len(m.uploads) > 0 {
			t.Errorf("%d uploads are left open", len(m.uploads))
		}
	})
}

func TestAServerThatIgnoresConditionsIsOnlyRead(t *testing.T) {
	for _, c := range []struct{ header, method, body string }{
		{"If-Match", "PUT", "x"}, {"If-None-Match", "PUT", "x"}, {"If-Match", "POST", strings.Repeat(" ", partSize+1)},
	} {
		m, b := newMock(t)
		m.locked(func() { m.keep("log", []byte("old"), nil) })
		m.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == c.method {
				r.Header.Del(c.header)
			}
			return false
		})
		door := start(t, b, doortest.Options{})
		door.expect(502, "POST", "/log/append", c.body, "ignores "+c.header)
		if got := door.expect(200, "GET", "/log", ""); got != "old" {
			t.Errorf("the file holds %.20q", got)
		}
		m.setFault(nil)
		door.expect(201, "POST", "/log/append", c.body)
	}
}

func TestALostConnectionIs502AndTheDoorRecovers(t *testing.T) {
	m, b := newMock(t)
	door := start(t, b, doortest.Options{Rows: []policy.Row{{Resource: "/", Op: "*", Where: &policy.Where{Count: &policy.Count{Max: 3}}}}})
	door.expect(201, "PUT", "/log", "1")
	m.setFault(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	door.expect(502, "GET", "/log", "")
	door.expect(502, "POST", "/log/append", "-")
	m.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut && string(m.objects["log"].data) == "1" { // the write is made, and its answer is lost
			m.serve(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		return false
	})
	door.expect(502, "POST", "/log/append", "2", "may or may not")
	var tries atomic.Int32
	m.setFault(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut || tries.Add(1) > 1 {
			return false
		}
		refuse(w, 500, "InternalError", "")
		return true
	})
	door.expect(201, "POST", "/log/append", "3")
	door.expect(403, "POST", "/log/append", "4", "limit of 3")
	if got := door.expect(200, "GET", "/log", ""); got != "123" {
		t.Errorf("the file holds %q", got)
	}
}

func TestARaceIsJudgedAfreshAndApprovedOnce(t *testing.T) {
	m, b := newMock(t)
	var asked atomic.Int32
	door := start(t, b, doortest.Options{
		Rows: []policy.Row{{Resource: "/", Op: "*", Where: &policy.Where{Approval: true, AppendOnly: true}}},
		Ask:  func(context.Context, approval.Question) bool { return asked.Add(1) > 0 },
	})
	m.setFault(func(_ http.ResponseWriter, r *http.Request) bool {
		if key := strings.TrimPrefix(r.URL.Path, "/books/"); r.Method == http.MethodPut && len(key) == 1 && m.objects[key].data == nil {
			m.keep(key, []byte("theirs "), http.Header{"Content-Type": {"text/csv"}})
		}
		return false
	})
	door.expect(403, "PUT", "/a", "mine", "append_only")
	door.expect(201, "POST", "/b/append", "mine")
	door.expect(200, "GET", "/b", "", "theirs mine")
	m.locked(func() {
		if kind := m.objects["b"].header.Get("Content-Type"); asked.Load() != 2 || string(m.objects["a"].data) != "theirs " || kind != "text/csv" {
			t.Errorf("asked %d times; a holds %q; b is %s", asked.Load(), m.objects["a"].data, kind)
		}
	})
}

func TestKeysThatAreNoPathAreLeftOut(t *testing.T) {
	m, b := newMock(t)
	m.locked(func() {
		for _, key := range []string{
			"in/../out", "in/./a", "in//b", "in/..", "in/c\x01", "in/\xff", `in/d\e`, "in/" + strings.Repeat("x", 256), "in/.sharness-tmp-x",
			"inside", "in/", "in/both", "in/both/f", "in/odd//f",
		} {
			m.keep(key, nil, nil)
		}
	})
	b.Prefix = "/in/"
	door := start(t, b, doortest.Options{})
	if got, _ := door.page(""); !slices.Equal(got, []string{"both", "both", "both/f", "odd"}) {
		t.Errorf("listed %q", got)
	}
	door.expect(200, "GET", "/both/f", "")
	door.expect(409, "DELETE", "/odd", "")
	door.expect(400, "PUT", "/"+strings.Repeat(strings.Repeat("x", 203)+"/", 5)+"f", "", "at most 1020 bytes")
}

func TestAPageCostsTheSameInAnyFolder(t *testing.T) {
	m, b := newMock(t)
	m.locked(func() {
		for i := range 20_000 {
			m.keep(fmt.Sprintf("f%05d", i), nil, nil)
		}
	})
	var requests atomic.Int32
	m.setFault(func(http.ResponseWriter, *http.Request) bool { return requests.Add(1) < 0 })
	if got, next := start(t, b, doortest.Options{}).page("?after=f09999"); len(got) != 1000 || got[0] != "f10000" || next != "f10999" || requests.Load() > 5 {
		t.Errorf("%d entries up to %s took %d requests", len(got), next, requests.Load())
	}
}

func TestCredentialsComeOnlyFromTheKMSAndAreNeverEchoed(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "from-a-variable")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "from-a-variable")
	m, b := newMock(t)
	var signed atomic.Value
	m.setFault(func(w http.ResponseWriter, r *http.Request) bool {
		sent := r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token")
		signed.Store(sent)
		refuse(w, 400, "ExpiredToken", sent)
		return true
	})
	b.Secrets.SessionToken = "TOKEN"
	start(t, b, doortest.Options{}).expect(502, "GET", "/f", "", "the kms did not give TOKEN")
	if signed.Load() != nil {
		t.Fatalf("a request was sent: %s", signed.Load())
	}
	secrets := keys()
	secrets["TOKEN"] = "a-session-token"
	answer := start(t, b, doortest.Options{Secrets: secrets}).expect(502, "GET", "/f", "", "400 ExpiredToken")
	for _, secret := range []string{s3test.KeyID, secrets["TOKEN"]} {
		if !strings.Contains(signed.Load().(string), secret) || strings.Contains(answer, secret) {
			t.Errorf("the server got %q, and the app %q", signed.Load(), answer)
		}
	}
	if _, err := doortest.Try(t, Door(), doortest.Options{Rows: b.Settings()}); err == nil || !strings.Contains(err.Error(), "edges") {
		t.Errorf("without edges: %v", err)
	}
}

// The net door here is a stand-in that sends nothing.
func TestTheSDKAsksForTheSiteThatLevel3Allows(t *testing.T) {
	var asked atomic.Value
	d := direct.Door()
	d.Open = func(setup door.Setup) (door.Service, error) {
		service, err := direct.Door().Open(setup)
		service.Routes["send"] = func(_ context.Context, r *door.Request) (door.Reply, error) {
			var f wire.Outgoing
			line, _ := bufio.NewReader(r.Body).ReadBytes('\n')
			_ = json.Unmarshal(line, &f)
			asked.Store(f.URL)
			return door.Reply{}, door.Verdict{Reason: "no row allows it"}
		}
		return service, err
	}
	net := doortest.Start(t, d, doortest.Options{Peers: []string{"fs/s3"}}).Client("fs/s3")
	for want, b := range map[string]fsrules.Bucket{
		"https://books.s3.us-east-1.amazonaws.com/f":         {Name: "books"},
		"https://s3.eu-west-1.amazonaws.com/my.books/f":      {Name: "my.books", Region: "eu-west-1"},
		"https://books.s3.cn-north-1.amazonaws.com.cn/a/b/f": {Name: "books", Region: "cn-north-1", Prefix: "a/b"},
		"https://store.test:9000/books/f":                    {Name: "books", Endpoint: "HTTPS://Store.Test:9000/"},
	} {
		startOver(t, net, b, doortest.Options{}).expect(502, "GET", "/f", "", "the net door: no row allows it")
		if site, _ := b.Site(); asked.Load() != want || !strings.HasPrefix(want, "https://"+site.Host) {
			t.Errorf("asked for %s, want %s; the site is %s", asked.Load(), want, site)
		}
	}
}

func TestTheLongestKey(t *testing.T) {
	_, b := newMock(t)
	b.Prefix = "tests"
	n := start(t, b, doortest.Options{})
	path := strings.Repeat(strings.Repeat("x", 199)+"/", 5)
	path += strings.Repeat("y", 1023-len("tests/")-len(path))
	if fits, over := n.status("PUT", path, "a"), n.status("PUT", path+"y", "a"); fits != http.StatusCreated || over != http.StatusBadRequest {
		t.Errorf("got %d and %d", fits, over)
	}
}
