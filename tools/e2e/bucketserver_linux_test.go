//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/fs/s3/s3test"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const s3Node = "sharness-ai-fs-s3"

// s3World is a user who has the programs installed, a key, and a bucket.
type s3World struct {
	*rig.World
	t      *testing.T
	server *s3test.Server
	binary string
}

func TestBucket(t *testing.T) {
	installed := world(t)
	rig.NeedOffline(t)
	server := s3test.Start(t)
	server.MakeBucket(t, "books")
	binary := installMCP(t, installed)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Dir(binary), "./cmd/"+s3Node)
	build.Dir = rig.Checkout("packages/fs/s3")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, test := range map[string]func(s3World){
		"append": s3World.appendWithoutTheKey, "kill": s3World.killInMidWrite, "mcp": s3World.mcp,
		"serve": s3World.serve, "translate": s3World.translate, "example": s3World.example, "conformance": s3World.conformance,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t).WithPath(filepath.Dir(binary)).With("AWS_ACCESS_KEY_ID="+s3test.KeyID, "AWS_SECRET_ACCESS_KEY="+s3test.SecretKey)
			test(s3World{w, t, server, binary})
		})
	}
}

const ledgerRows = `read: [/reports], guard: [{path: /ledger, append_only: true}]`

func (w s3World) policy(endpoint, keys string) string {
	return writePolicy(w.World, "bucket.yaml", fmt.Sprintf(`{pbp: 1, level: 3, id: books, env: ["AWS_*"],
files: {read: [$SYSTEM, %q], exec_readable: true, bucket: {name: books, endpoint: %q, %s}}}`, filepath.Dir(w.binary), endpoint, keys))
}

func (w s3World) start(policy, script string) *rig.Process {
	return w.Start(w.binary, "run", "--policy", policy, "--", "sh", "-ec", `fs() { sharness-ai fs call "$@"; }; `+script)
}

// log prints the one session that there has been.
func (w s3World) log() *rig.Result {
	sessions := strings.Split(w.Sharness("log").OK().Stdout, "\n")
	return w.Sharness("log", "show", strings.Fields(sessions[1])[0]).OK()
}

func (w s3World) holds(key, want string) {
	w.t.Helper()
	if got := w.server.Object(w.t, "books", key); got != want {
		w.t.Errorf("%s holds %d bytes, %.40q; want %.40q", key, len(got), got, want)
	}
}

func (w s3World) appendWithoutTheKey() {
	address, _ := url.Parse(w.server.URL)
	direct := rig.Need(w.t, "curl") + " -si " + w.server.URL
	w.Sh(direct).OK().Prints("SeaweedFS")
	script := `fs POST /v0/files/ledger/append one; fs POST /v0/files/ledger/append two; fs GET /v0/files/ledger
fs PUT /v0/files/ledger x 2>&1 || true; fs GET /v0/files; fs GET /v0/policy
` + direct + ` 2>&1 | grep -q SeaweedFS && echo reached the server
echo; echo hello; fs GET /v0/hello; echo "$SHARNESS_AI_POLICY_HASH"; echo done; read -r _`
	run := func(w s3World, keys string, while func(*rig.Process)) (before, after string) {
		p := w.start(w.policy(w.server.URL, keys+ledgerRows), script)
		p.Await("done")
		while(p)
		p.Send("")
		before, after, _ = strings.Cut(p.Wait().OK().Prints("onetwo", "append_only").Omits("reached the server").Stdout, "\nhello\n")
		return before, after
	}
	live, liveRest := run(w, "prefix: append, ", func(p *rig.Process) {
		for _, place := range append(sweepProcesses(w.t, p, s3test.SecretKey), sweepFiles(w.Root, s3test.SecretKey)...) {
			if !strings.HasPrefix(place, s3Node+" ") || !strings.HasSuffix(place, "/mem") {
				w.t.Errorf("the key is in %s", place)
			}
		}
	})
	w.holds("append/ledger", "onetwo")
	w.log().Prints("fs/s3", "net/direct", "unwrap", address.Host)

	keyless := w
	keyless.World = rig.New(w.t).WithPath(filepath.Dir(w.binary))
	twin, twinRest := run(keyless, "prefix: append, twin: true, ", func(*rig.Process) {})
	hash := func(text string) string { return strings.Fields(text)[1] }
	if twin != live || !strings.Contains(liveRest, `"live"`) || !strings.Contains(twinRest, `"twin"`) || hash(liveRest) == hash(twinRest) {
		w.t.Errorf("live:\n%s\n%s\ntwin:\n%s\n%s", live, liveRest, twin, twinRest)
	}
	w.holds("append/ledger", "onetwo")

	// With the twin nothing takes the variable away, and the same sweep finds it.
	run(w, "twin: true, ", func(p *rig.Process) {
		if sweepProcesses(w.t, p, s3test.SecretKey) == nil {
			w.t.Error("the sweep misses a key that the app has")
		}
	})
}

// killInMidWrite kills the door while the server has half of a body, or the first of two parts.
func (w s3World) killInMidWrite() {
	address, _ := url.Parse(w.server.URL)
	var launcher atomic.Pointer[rig.Process]
	var kills atomic.Int32
	forward := httputil.NewSingleHostReverseProxy(address)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	relay := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if p := launcher.Load(); p != nil && r.ContentLength > 900_000 && r.URL.Query().Get("partNumber") != "1" {
			r.Body = http.MaxBytesReader(nil, r.Body, r.ContentLength/2)
			forward.ServeHTTP(httptest.NewRecorder(), r)
			for pid, argv := range p.Descendants() {
				if filepath.Base(argv[0]) == s3Node && syscall.Kill(pid, syscall.SIGKILL) == nil {
					kills.Add(1)
				}
			}
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(out, r)
	}))
	defer relay.Close()
	policy := w.policy(relay.URL, "prefix: kill, guard: [{path: /}]")
	w.start(policy, "fs PUT /v0/files/f old").Wait().OK()
	for _, change := range []string{"1000000 /dev/zero | fs PUT /v0/files/f -", "1000000 /dev/zero | fs POST /v0/files/f/append -", "9500000 /dev/zero | fs POST /v0/files/f/append -"} {
		p := w.start(policy, "read -r _; head -c "+change)
		launcher.Store(p)
		p.Send("")
		p.Wait().Fails()
		launcher.Store(nil)
		w.holds("kill/f", "old")
	}
	w.start(policy, "head -c 9500000 /dev/zero | fs POST /v0/files/f/append -").Wait().OK()
	w.holds("kill/f", "old"+string(make([]byte, 9500000)))
	if kills.Load() != 3 {
		w.t.Errorf("%d doors were killed", kills.Load())
	}
}

func (w s3World) mcp() {
	c := connectMCP(w.t, w.World, w.binary, "run", "--policy", w.policy(w.server.URL, "prefix: mcp, "+ledgerRows), "--", "sharness-ai-mcp")
	entry := map[string]string{"path": "ledger", "body": "entry"}
	callTool(c, false, "fs_append", entry, "201")
	callTool(c, true, "fs_write", entry, "403", "append_only")
	callTool(c, false, "fs_read", map[string]string{"path": "ledger"}, "entry")
	callTool(c, false, "fs_list", map[string]string{}, `"ledger"`)
	w.holds("mcp/ledger", "entry")
}

// startServing serves the bucket alone, and returns a function that calls it.
func (w s3World) startServing(prefix, rows string) (*rig.Process, func(args ...string) *rig.Result) {
	file := w.Write("rows.yaml", fmt.Sprintf(`{pbp: 1, id: books, rows: [{resource: "s3://books/%s", op: bucket}, {resource: %q, op: endpoint}, %s]}`, prefix, w.server.URL, rows))
	p := w.Start(w.binary, "fs", "serve", "--target", "s3", "--policy", file, "--session", "session")
	p.Await(`"url":"https://127.0.0.1:`)
	return p, func(args ...string) *rig.Result {
		return w.Sharness(append([]string{"fs", "call", "--session", "session"}, args...)...)
	}
}

func (w s3World) serve() {
	p, call := w.startServing("serve", `{resource: /ledger, op: "*", where: {append_only: true}}`)
	call("POST", "/v0/files/ledger/append", "entry").OK()
	call("PUT", "/v0/files/ledger", "x").Fails().Says("append_only")
	call("PUT", "/v0/files/other", "x").OK()
	w.holds("serve/ledger", "entry")
	p.Signal(syscall.SIGTERM)
	p.Wait().OK()
	w.Lacks("session/key.pem")
	w.log().Prints("/ledger")
}

func (w s3World) conformance() {
	rows := decode[struct{ Rows json.RawMessage }](w.t, w.Sharness("conformance", "fs", "--rows").OK().Stdout).Rows
	w.startServing("conformance", string(rows[1:len(rows)-1]))
	w.Sharness("conformance", "fs", "--live", "--session", "session").OK().Prints("sharness.fs.s3 (live)", " 0 refused, 0 inconclusive")
	w.Exec(w.binary, "conformance", "fs", "--live").OK().Says("sharness.fs.s3 is left out")
}

// translate loads the bucket policy into the server. It then refuses, with no row in the way.
func (w s3World) translate() {
	r := w.Sharness("policy", "translate", w.policy(w.server.URL, "prefix: translate, write: [/out], "+ledgerRows), "--to", "s3", "--principal", s3test.Guest).
		OK().Says("cannot tell an append from an overwrite")
	p, owner := w.startServing("translate", "")
	for _, path := range []string{"reports/q1", "private"} {
		owner("PUT", "/v0/files/"+path, "text").OK()
	}
	p.Signal(syscall.SIGTERM)
	p.Wait().OK()
	w.server.SetPolicy(w.t, "books", r.Stdout)
	w.World = w.With("AWS_ACCESS_KEY_ID=" + s3test.GuestKeyID)
	_, guest := w.startServing("translate", "")
	for _, allowed := range []string{"GET reports/q1", "PUT out/a/b x", "DELETE out/a/b", "POST ledger/append 1", "POST ledger/append 2"} {
		guest(strings.Fields(strings.Replace(allowed, " ", " /v0/files/", 1))...).OK()
	}
	for _, refused := range []string{"GET private", "PUT reports/q2 x", "PUT other x", "DELETE reports/q1", "DELETE ledger"} {
		guest(strings.Fields(strings.Replace(refused, " ", " /v0/files/", 1))...).Fails().Says("the server answered 403")
	}
	w.holds("translate/ledger", "12")
}

func (w s3World) example() {
	script, err := os.ReadFile(rig.Checkout("examples/s3-ledger/run.sh"))
	if err != nil {
		w.t.Fatal(err)
	}
	w.Exec(w.Program("run.sh", string(script)), "books", w.server.URL).OK().Says("the app holds no key").Prints("refused: a rewrite", "the key: none")
	w.holds("s3-ledger/ledger.log", "paid 10; paid 20; ")
}
