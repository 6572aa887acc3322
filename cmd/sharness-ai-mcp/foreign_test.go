package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const jobs = `{"pbp":1,"vocabulary":"example.jobs","routes":[
	{"op":"run","method":"POST","path":"/v0/run","body":{"max_bytes":1000000}},
	{"op":"job.set","method":"PUT","path":"/v0/jobs/{path}/owner","body":{"max_bytes":100,"schema":{"type":"string"}}},
	{"op":"job.set","method":"PUT","path":"/v0/jobs/{path}","body":{"max_bytes":100,"schema":{"type":"array"}}}]}`

// foreign starts a node that does not use the kit. Its hello has the hash of jobs,
// and it gives served as its contract.
func foreign(t *testing.T, served string, routes http.HandlerFunc) (dir string) {
	hash, err := policy.HashJSON([]byte(jobs))
	must(t, err)
	minted, err := identity.Mint(audit.NewSession(), hash, policy.RoleApp, "jobs")
	must(t, err)
	id, err := minted["jobs"].Parse()
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	mux := http.NewServeMux()
	mux.HandleFunc("/v0/hello", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(encode(wire.Hello{Accepts: hash})) })
	mux.HandleFunc("/v0/accepts", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, served) })
	mux.HandleFunc("/", routes)
	server := &http.Server{Handler: mux}
	go func() { _ = server.Serve(tls.NewListener(listener, id.Server(policy.RoleApp))) }()
	t.Cleanup(func() { _ = server.Close() })
	dir = t.TempDir()
	must(t, minted[policy.RoleApp].WriteDir(dir))
	must(t, os.WriteFile(wire.AddressFile(dir, "jobs"), []byte("https://"+listener.Addr().String()), 0o600))
	return dir
}

// echo answers with the request's body, as JSON Lines.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/jsonl")
	_, _ = w.Write(body)
}

func TestContractMustHaveTheHelloHash(t *testing.T) {
	var stderr strings.Builder
	changed := foreign(t, strings.Replace(jobs, `"run"`, `"other"`, 1), echo)
	if status := run([]string{"--session", changed}, &stderr); status != 1 || !strings.Contains(stderr.String(), "its hello says") {
		t.Errorf("exit %d: %s", status, &stderr)
	}
	dir := foreign(t, jobs, echo)
	must(t, os.WriteFile(wire.AddressFile(dir, "broken"), []byte("nowhere"), 0o600))
	if names, _ := connect(t, dir).tools(); !slices.Equal(names, []string{"jobs_job_set", "jobs_job_set_2", "jobs_run"}) {
		t.Errorf("the tools are %q", names)
	}
}

func TestPathCannotChooseAnotherRoute(t *testing.T) {
	c := connect(t, foreign(t, jobs, echo))
	c.ok("jobs_job_set_2", `{"path":"a","body":[9007199254740993]}`, "[9007199254740993]")
	c.fails("jobs_job_set_2", `{"path":"a/owner","body":"ada"}`, "another tool's")
	c.ok("jobs_job_set", `{"path":"a","body":"ada"}`, `"ada"`)
}

func stream(lines ...string) string {
	return string(encode(map[string]string{"body": strings.Join(lines, "\n")}))
}

func TestLinesAreJoined(t *testing.T) {
	c := connect(t, foreign(t, jobs, echo), "--max-result", "1024")
	got := c.ok("jobs_run", stream(`{"out":"a"}`, `{"err_base64":"/w=="}`, `{"out_base64":"ww=="}`, `{"out_base64":"qQ=="}`, `{"a":"b","c":"d"}`, `{"exit":3}`))
	if want := `{"out":"aé"}` + "\n" + `{"err_base64":"/w=="}` + "\n" + `{"a":"b","c":"d"}` + "\n" + `{"exit":3}` + "\n"; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
	flood := strings.Repeat(`{"out":"0123456789"}`+"\n", 1000)
	if got := c.ok("jobs_run", stream(flood, `{"err":"late"}`, `{"exit":0}`), "late", `{"exit":0}`, "of its 10000 bytes"); len(got[0]) > 1100 {
		t.Errorf("the result has %d bytes", len(got[0]))
	}
	c.ok("jobs_run", stream(strings.Repeat("[1]\n", 200)), "72 more lines")
	c.fails("jobs_run", stream(`{"out":"so far"}`, `{"exit":125,"reason":"too much","row":"run /build"}`), "so far", "row: run /build")
}

func TestBrokenAndEndlessAnswers(t *testing.T) {
	c := connect(t, foreign(t, jobs, func(w http.ResponseWriter, r *http.Request) {
		how, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/jsonl")
		switch string(how) {
		case "endless":
			line := fmt.Appendf(nil, "{\"out\":%q}\n", strings.Repeat("y", 1<<16))
			for err := error(nil); err == nil; {
				_, err = w.Write(line)
			}
		case "plain":
			http.Error(w, "no verdict", http.StatusBadGateway)
		default:
			w.Header().Set("Content-Type", string(how))
			w.Header().Set("Content-Length", "100")
			fmt.Fprintln(w, `{"out":"start"}`)
		}
	}))
	c.fails("jobs_run", stream("endless"), "passed 64 MiB")
	c.fails("jobs_run", stream("plain"), "failed (502)", "no verdict")
	c.fails("jobs_run", stream("application/jsonl"), "start", "broke off")
	c.fails("jobs_run", stream("text/plain"), "broke off")
}

func TestCancellingEndsTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan struct{})
	c := connect(t, foreign(t, jobs, func(w http.ResponseWriter, r *http.Request) {
		echo(w, r)
		if r.URL.Path == "/v0/run" {
			_ = http.NewResponseController(w).Flush()
			cancel()
			<-r.Context().Done()
			close(ended)
		}
	}))
	if _, err := c.CallTool(ctx, &mcp.CallToolParams{Name: "jobs_run", Arguments: map[string]string{"body": ""}}); err == nil {
		t.Fatal("the call returned a result")
	}
	<-ended
	c.ok("jobs_job_set", `{"path":"a","body":"still here"}`, "still here")
}
