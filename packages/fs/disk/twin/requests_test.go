package twin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func start(t *testing.T, where policy.Where) *doortest.Node {
	t.Helper()
	return doortest.Start(t, Door(), doortest.Options{Rows: []policy.Row{{Resource: "/", Op: "*", Where: &where}}})
}

func TestLimitsHoldUnderConcurrentAppends(t *testing.T) {
	for _, where := range []policy.Where{{MaxBytes: new(int64(70))}, {Count: &policy.Count{Max: 35}}, {Total: &policy.Total{Max: 71}}} {
		node := start(t, where)
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(func() { node.Call("POST", "/v0/files/log/append", "x\n") })
		}
		wg.Wait()
		if _, got := node.Call("GET", "/v0/files/log", ""); got != strings.Repeat("x\n", 35) {
			t.Errorf("%+v: the file has %d bytes", where, len(got))
		}
	}
}

func TestALargeUploadHearsItsRefusal(t *testing.T) {
	node := start(t, policy.Where{MaxBytes: new(int64(100_000))})
	for size, want := range map[int]int{100_000: 201, 20 << 20: 403} {
		if status, answer := node.Call("PUT", "/v0/files/f", strings.Repeat("x", size)); status != want {
			t.Errorf("%d bytes: got %d %s", size, status, answer)
		}
	}
}

func TestPagesListEverythingOnce(t *testing.T) {
	node := start(t, policy.Where{})
	var want, got []string
	for _, folder := range []string{"a", "a.b", "b"} { // "a.b" sorts before "a/" as text, and after it as a path
		want = append(want, folder)
		for i := range 700 {
			want = append(want, fmt.Sprintf("%s/%03d", folder, i))
			node.Call("PUT", "/v0/files/"+want[len(want)-1], "")
		}
	}
	pages := 0
	for after := ""; pages == 0 || after != ""; pages++ {
		var page struct {
			Files []struct {
				Path string `json:"path"`
			} `json:"files"`
			Next string `json:"next"`
		}
		_, text := node.Call("GET", "/v0/files?after="+after, "")
		if err := json.Unmarshal([]byte(text), &page); err != nil {
			t.Fatal(err)
		}
		for _, file := range page.Files {
			got = append(got, file.Path)
		}
		after = page.Next
	}
	if pages != 3 || !slices.Equal(got, want) {
		t.Errorf("%d entries in %d pages, want %d in 3", len(got), pages, len(want))
	}
}

func TestAWaitingRequestBlocksNoOther(t *testing.T) {
	asked, answer, status := make(chan approval.Question), make(chan bool), make(chan int)
	node := doortest.Start(t, Door(), doortest.Options{
		Rows: []policy.Row{{Resource: "/", Op: "delete", Where: &policy.Where{Approval: true}}},
		Ask:  func(_ context.Context, q approval.Question) bool { asked <- q; return <-answer },
	})
	for _, c := range []struct {
		allow  bool
		status int
	}{{false, 403}, {true, 204}} {
		node.Call("PUT", "/v0/files/f", "x")
		go func() { got, _ := node.Call("DELETE", "/v0/files/f", ""); status <- got }()
		q := <-asked
		if _, text := node.Call("GET", "/v0/files/f", ""); text != "x" || q.String() != "app asks fs/disk/twin to delete /f" {
			t.Errorf("while %q waits the file holds %q", q, text)
		}
		answer <- c.allow
		if <-status != c.status {
			t.Errorf("the answer %v did not give %d", c.allow, c.status)
		}
	}
}

func TestTheLogHasNoSecretAndNoBody(t *testing.T) {
	node := start(t, policy.Where{Schema: []byte(`{"type":"integer"}`)})
	token := "ghp_" + strings.Repeat("z", 36)
	if _, answer := node.Call("PUT", "/v0/files/f", `"zzzz"`); !strings.Contains(answer, "zzzz") {
		t.Errorf("the caller is not told what was wrong: %s", answer)
	}
	node.Call("PUT", "/v0/files/f", `{"zzzz":1,"zzzz":2}`)
	node.Call("PUT", "/v0/files/f", token)
	node.Call("PUT", "/v0/files/"+token, "1")
	node.Call("GET", "/v0/files?"+token+"=1", "")
	node.Call("POST", "/v0/mkdir", `{"path":"`+token+`"}`)
	node.Call(token, "/v0/"+token, "")
	entries := node.Stop()
	if logged := fmt.Sprintf("%#v", entries); len(entries) != 7 || strings.Contains(logged, "zzzz") {
		t.Errorf("the log: %s", logged)
	}
}
