//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// No engine runs here, so this shows what the real client asks one for.
func TestDockerClientReadsTheTranslation(t *testing.T) {
	w := world(t).With("KEPT=kept", "DROPPED="+canary)
	asked := make(chan string, 1)
	engine := w.HTTP("localhost", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Api-Version", "1.44")
		if body, err := io.ReadAll(r.Body); err == nil && strings.HasSuffix(r.URL.Path, "/containers/create") {
			asked <- string(body)
			http.Error(rw, "noted", http.StatusInternalServerError)
		}
	}))
	w.Write(".env", canary)
	odd, _ := json.Marshal(w.Mkdir("~/" + awkward)) // a string always can be
	file := writePolicy(w, "p.json", fmt.Sprintf(`{"pbp":1,"level":3,"id":"d","workspace":"$WORK","env":["KEPT"],"network":{"sites":["a.test"]},
		"files":{"exec_readable":true,"read":[$SYSTEM,"$WORK",%s],"write":["$WORK"],"hide":["./.env"]},"process":{"max_memory_mb":64,"max_pids":9,"max_seconds":5}}`, odd))
	script, _ := translated(t, w, file, "docker", map[string]string{
		"read /usr": "narrower", "write " + w.Workspace: "held", "hide ./.env": "held", "tls a.test:443": "narrower", "at most 5 seconds": "wider",
	})
	rig.Need(t, "docker")
	w.With("DOCKER_HOST=tcp://127.0.0.1:"+port(engine)).Exec("sh", script, "image", "make", "--privileged").Says("noted")
	type mount struct {
		Source, Target string
		ReadOnly       bool
	}
	text := <-asked
	got := decode[struct {
		Image, User, WorkingDir string
		Cmd, Env                []string
		HostConfig              struct {
			Mounts                        []mount
			NetworkMode                   string
			ReadonlyRootfs, Privileged    bool
			CapDrop, SecurityOpt          []string
			Memory, MemorySwap, PidsLimit int64
		}
	}](t, text)
	h := got.HostConfig
	if want := []mount{{w.Path("~/" + awkward), w.Path("~/" + awkward), true}, {w.Workspace, w.Workspace, false}, {"/dev/null", w.Path(".env"), true}}; !slices.Equal(h.Mounts, want) {
		t.Errorf("the mounts are %v, want %v", h.Mounts, want)
	}
	said := fmt.Sprintln(got.Image, got.Cmd, got.User, got.WorkingDir, h.NetworkMode, h.ReadonlyRootfs, h.Privileged, h.CapDrop, h.SecurityOpt, h.Memory>>20, h.MemorySwap>>20, h.PidsLimit)
	want := fmt.Sprintf("image [make --privileged] %d:%d %s none true false [ALL] [no-new-privileges] 64 64 9\n", w.UID, w.GID, w.Workspace)
	if said != want || !slices.Contains(got.Env, "KEPT=kept") || strings.Contains(text, canary) {
		t.Errorf("got %swant %sin %s", said, want, text)
	}
}

// oneTool is a model that calls one tool, and then ends its turn.
func oneTool(name, input string, results chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, ok := readModelRequest(w, r, "/v1/messages")
		if !ok {
			return
		}
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"ok"}`, "end_turn"
		if _, result, called := strings.Cut(request, `"toolu_1"`); called {
			results <- result
		} else if strings.Contains(request, `"name":"`+name+`"`) {
			block, stop = `{"type":"tool_use","id":"toolu_1","name":"`+name+`","input":{}}`, "tool_use"
			delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, input)
		}
		sendEvents(w,
			`message_start "message":{"id":"msg_`+stop+`","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}},`,
			`content_block_start "index":0,"content_block":`+block+`,`, `content_block_delta "index":0,"delta":`+delta+`,`, `content_block_stop "index":0,`,
			`message_delta "delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1},`, `message_stop`)
	}
}

func TestClaudeCodeHoldsItsTranslation(t *testing.T) {
	w, _ := withClaude(t)
	rig.Need(t, "socat")
	rig.SkipIfBare(t, "Claude Code's sandbox needs user namespaces")
	w = w.With("TMPDIR=" + w.Mkdir(w.Root+"/tmp"))
	listed, unlisted := w.HTTP("localhost", rig.Text("served")), w.HTTP("localhost", rig.Text("served"))
	for _, path := range []string{"own", "sub/.env", "keys/k", "locked/l", "~/notes/n", "~/notes/private/p", "~/other/o", "~/out/o", w.Root + "/beside"} {
		w.Write(path, "text of "+path)
	}
	file := writePolicy(w, "p.json", fmt.Sprintf(`{"pbp":1,"level":3,"id":"c","workspace":"$WORK","secrets":["TOKEN@a.test"],"network":{"sites":["127.0.0.1:%d"]},
		"files":{"exec_readable":true,"read":[$SYSTEM,"/etc","/opt","$WORK","~/notes","~/out"],"write":["$WORK","~/out"],"hide":["./**/.env","./keys","~/notes/private"],"read_only":["./locked"]}}`, listed.Port))
	settings, _ := translated(t, w, file, "claude-code", map[string]string{"read ~/notes": "held", "hide ./**/.env": "held", "tcp 127.0.0.1:" + port(listed): "held"})
	use := func(tool, input string) string {
		results := make(chan string, 8)
		model := w.HTTP("localhost", oneTool(tool, input, results))
		r := w.With("ANTHROPIC_BASE_URL="+model.URL, "TOKEN=t", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1").Exec("claude", "--settings", settings, "-p", "go").OK()
		if len(results) == 0 {
			t.Fatalf("the model got no result\n%s", r)
		}
		return <-results
	}

	curl := "curl -sf --noproxy '' http://127.0.0.1:"
	allowed := []string{"grep -q text own", ": >>own", "grep -q text ~/notes/n", ": >>~/out/o", "grep -q text locked/l", curl + port(listed)}
	refused := []string{
		"grep -q text sub/.env", "grep -q text keys/k", "grep -q text ~/notes/private/p", "grep -q text ~/other/o", "grep -q text " + w.Root + "/beside",
		": >>locked/l", ": >>~/notes/n", "printenv TOKEN", curl + port(unlisted),
	}
	script, want := "printf did:\n", "did:"+strings.Repeat("y", len(allowed))+strings.Repeat("n", len(refused))
	for _, act := range slices.Concat(allowed, refused) {
		script += "if (" + act + ") >/dev/null 2>&1; then printf y; else printf n; fi\n"
	}
	w.Write("acts.sh", script)
	w.With("TOKEN=t").Sh("sh acts.sh").OK().PrintsOnly(strings.ReplaceAll(want, "n", "y"))
	if got := use("Bash", `{"command":"sh acts.sh"}`); !strings.Contains(got, want) {
		t.Errorf("want %s in %.1500s", want, got)
	}
	for path, want := range map[string]bool{"~/notes/n": true, "~/other/o": false, "sub/.env": false} {
		if got := use("Read", fmt.Sprintf(`{"file_path":%q}`, w.Path(path))); strings.Contains(got, "text of "+path) != want {
			t.Errorf("reading %s: want %v, got %.500s", path, want, got)
		}
	}
	for path, want := range map[string]bool{"~/out/new": true, "~/notes/new": false, "locked/new": false} {
		if got := use("Write", fmt.Sprintf(`{"file_path":%q,"content":"x"}`, w.Path(path))); w.Exists(path) != want {
			t.Errorf("writing %s: want %v, got %.500s", path, want, got)
		}
	}
}
