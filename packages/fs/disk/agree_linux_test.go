package disk_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/fs/disk"
	"github.com/sharness-ai/sharness-go/packages/fs/disk/twin"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

type request struct{ Method, Target, Body string }

func requests() *rapid.Generator[request] {
	names := rapid.SampledFrom([]string{"a", "a", "a", "b", "b", "log", "bin", "a.b", "append", "..", ""})
	paths := rapid.Map(rapid.SliceOfN(names, 1, 3), func(names []string) string { return strings.Join(names, "/") })
	bodies := rapid.SampledFrom([]string{"", "x", "line\n", "ghp_", strings.Repeat("k", 20), strings.Repeat("large ", 12_000)})
	return rapid.Custom(func(t *rapid.T) request {
		path, body := paths.Draw(t, "path"), bodies.Draw(t, "body")
		return rapid.SampledFrom([]request{
			{"PUT", "/v0/files/" + path, body},
			{"POST", "/v0/files/" + path + "/append", body},
			{"GET", "/v0/files/" + path, ""},
			{"DELETE", "/v0/files/" + path, ""},
			{"POST", "/v0/mkdir", `{"path":"` + path + `"}`},
			{"PUT", "/v0/files/" + path + "?executable=true", body},
			{"GET", "/v0/files?folder=" + path, ""},
			{"GET", "/v0/files?after=" + path, ""},
		}).Draw(t, "request")
	})
}

func TestTwinAndDiskAgree(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	rows := []policy.Row{
		{Resource: "/log", Op: "*", Where: &policy.Where{AppendOnly: true, Count: &policy.Count{Max: 4}}},
		{Resource: "/a/b", Op: "write", Where: &policy.Where{MaxBytes: new(int64(24)), After: "/b"}},
		{Resource: "/b/a", Op: "read", Where: &policy.Where{Never: true}},
		{Resource: "/bin", Op: "*", Where: &policy.Where{Executable: true}},
	}
	parent, seen := t.TempDir(), map[int]bool{}
	rapid.Check(t, func(r *rapid.T) {
		root, err := os.MkdirTemp(parent, "")
		must(t, err)
		live := doortest.Start(t, disk.Door(), doortest.Options{Root: root, Rows: rows})
		defer live.Stop()
		model := doortest.Start(t, twin.Door(), doortest.Options{Rows: rows})
		defer model.Stop()
		for _, req := range append(rapid.SliceOfN(requests(), 20, 60).Draw(r, "requests"), request{"GET", "/v0/files", ""}) {
			status, answer := live.Call(req.Method, req.Target, req.Body)
			twinStatus, twinAnswer := model.Call(req.Method, req.Target, req.Body)
			seen[status] = true
			if status != twinStatus || answer != twinAnswer {
				r.Fatalf("%s %s: disk %d %.200s, twin %d %.200s", req.Method, req.Target, status, answer, twinStatus, twinAnswer)
			}
		}
	})
	for _, status := range []int{200, 201, 204, 403, 404, 409} {
		if !seen[status] {
			t.Errorf("no sequence led to a %d", status)
		}
	}
}
