package door_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const echoAccepts = `{"pbp":1,"vocabulary":"sharness.echo","ops":["say"],"faces":["proxy"],"routes":[
	{"op":"say","method":"PUT","path":"/v0/say/{path}","query":["loud"],"body":{"max_bytes":100}},
	{"op":"add","method":"POST","path":"/v0/add","body":{"max_bytes":1000,"schema":{"type":"object","required":["n"]}}}]}`

func echo() door.Door {
	return door.Door{
		Name: "sharness.echo.plain", Mode: policy.Live, Accepts: []byte(echoAccepts), Emits: []byte(`{"pbp":1,"emits":[]}`),
		Open: func(setup door.Setup) (door.Service, error) {
			return door.Service{
				Routes: map[policy.Op]door.Handler{"say": say, "add": func(_ context.Context, r *door.Request) (door.Reply, error) {
					return door.JSON(http.StatusOK, len(r.JSON))
				}},
				Faces: map[policy.Face]door.Face{policy.FaceProxy: func(_ context.Context, s door.Socket) error {
					for {
						conn, err := s.Listener.Accept()
						if err != nil {
							return err
						}
						setup.Audit(audit.Entry{Op: "greet", Allowed: true})
						_, _ = io.WriteString(conn, "plain")
						conn.Close()
					}
				}},
			}, nil
		},
	}
}

func say(_ context.Context, r *door.Request) (door.Reply, error) {
	switch r.Path {
	case "zero":
		return door.Reply{}, door.Verdict{}
	case "broken":
		return door.Reply{}, errors.New("out of order")
	case "panic":
		panic("bug")
	}
	text, err := io.ReadAll(r.Body)
	if err != nil {
		return door.Reply{}, err
	}
	return door.JSON(http.StatusOK, r.Subject+" "+r.Path+" "+string(text))
}

func TestRequestsAreHeldToTheContract(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1", 18)
	cases := []struct {
		method, target, body string
		status               int
		answer               string
	}{
		{"PUT", "/v0/say/a/../b%20c?loud=1", "hi", 200, `"app a/../b c hi"`},
		{"PUT", "/v0/say/" + token, "", 200, token},
		{"GET", "/v0/say/a", "", 404, "no such route"},
		{"PUT", "/v0/say/", "", 404, "no such route"},
		{"GET", "/v0/../v0/hello", "", 404, "no such route"},
		{"PUT", "/v0/say/a?soft=1", "", 400, "unknown or repeated"},
		{"PUT", "/v0/say/a?loud=1&loud=2", "", 400, "unknown or repeated"},
		{"PUT", "/v0/say/a", strings.Repeat("x", 101), 413, "100 bytes"},
		{"GET", "/v0/hello", "x", 413, "0 bytes"},
		{"POST", "/v0/add", `{"n":1}`, 200, "7"},
		{"POST", "/v0/add", `{"n":`, 400, "well-formed"},
		{"POST", "/v0/add", `{"n":1,"n":2}`, 400, "well-formed"},
		{"POST", "/v0/add", `{"n":1}{}`, 400, "well-formed"},
		{"POST", "/v0/add", `{"n":` + strings.Repeat("[", 65) + strings.Repeat("]", 65) + `}`, 400, "64 levels"},
		{"POST", "/v0/add", `{"m":1}`, 400, "schema"},
		{"PUT", "/v0/say/zero", "", 403, `"allowed":false,"status":403`},
		{"PUT", "/v0/say/broken", "", 502, "out of order"},
		{"PUT", "/v0/say/panic", "", 500, "failed"},
		{"GET", "/v0/log", "", 403, "only the launcher"},
		{"GET", "/v0/policy", "", 200, `"rows":[]`},
		{"GET", "/v0/hello", "", 200, `"targets":[{"name":"sharness.echo.plain","mode":"live"}]`},
	}
	node := doortest.Start(t, echo(), doortest.Options{})
	for _, c := range cases {
		if status, answer := node.Call(c.method, c.target, c.body); status != c.status || !strings.Contains(answer, c.answer) {
			t.Errorf("%s %s: got %d %s, want %d with %s", c.method, c.target, status, answer, c.status, c.answer)
		}
	}
	entries := node.Stop()
	if len(entries) != len(cases) {
		t.Fatalf("%d audit lines for %d requests", len(entries), len(cases))
	}
	for i, e := range entries {
		if e.Status != cases[i].status || e.Subject != "app" || e.Role != "echo/plain" || strings.Contains(e.String(), token) {
			t.Errorf("audit line for %s: %+v", cases[i].target, e)
		}
	}
}
