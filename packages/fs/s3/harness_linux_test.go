package s3

import (
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/fs/s3/s3test"
	"github.com/sharness-ai/sharness-go/packages/net/direct"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keys() map[string]string {
	return map[string]string{"AWS_ACCESS_KEY_ID": s3test.KeyID, "AWS_SECRET_ACCESS_KEY": s3test.SecretKey}
}

// node is fs.s3, with a net door of its own.
type node struct {
	*doortest.Node
	t *testing.T
}

func start(t *testing.T, b fsrules.Bucket, o doortest.Options) node {
	t.Helper()
	site, err := b.Site()
	must(t, err)
	row := site.Row()
	row.Subject = "fs/s3"
	net := doortest.Start(t, direct.Door(), doortest.Options{Rows: []policy.Row{row}, Peers: []string{row.Subject}})
	return startOver(t, net.Client(row.Subject), b, o)
}

func startOver(t *testing.T, net *door.Client, b fsrules.Bucket, o doortest.Options) node {
	t.Helper()
	d := Door()
	d.Open = func(setup door.Setup) (door.Service, error) {
		setup.Edges["net"] = net
		return Door().Open(setup)
	}
	o.Rows = append(b.Settings(), o.Rows...)
	if o.Secrets == nil {
		o.Secrets = keys()
	}
	return node{doortest.Start(t, d, o), t}
}

// status may be called from any goroutine.
func (n node) status(method, path, body string) int {
	answer, err := n.App.Do(n.t.Context(), method, "/v0/files/"+path, strings.NewReader(body))
	if err != nil {
		n.t.Error(err)
		return 0
	}
	defer answer.Body.Close()
	if text, _ := io.ReadAll(answer.Body); answer.StatusCode >= 500 {
		n.t.Logf("%s %s: %s", method, path, text)
	}
	return answer.StatusCode
}

func (n node) expect(want int, method, path, body string, says ...string) string {
	n.t.Helper()
	status, answer := n.Call(method, "/v0/files"+path, body)
	if status != want {
		n.t.Fatalf("%s %s: got %d %.300s, want %d", method, path, status, answer, want)
	}
	for _, text := range says {
		if !strings.Contains(answer, text) {
			n.t.Errorf("%s %s: %.300s lacks %q", method, path, answer, text)
		}
	}
	return answer
}

type listing struct {
	Files []struct {
		Path string `json:"path"`
	} `json:"files"`
	Next string `json:"next"`
}

func (n node) page(query string) (paths []string, next string) {
	n.t.Helper()
	var l listing
	must(n.t, json.Unmarshal([]byte(n.expect(200, "GET", query, "")), &l))
	for _, f := range l.Files {
		paths = append(paths, f.Path)
	}
	return paths, l.Next
}
