package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// guardedGit serves ~/remote/repo.git to the real token alone, and echoes any
// credentials at /echo.
func guardedGit(t *testing.T, w *rig.World) *rig.Site {
	t.Helper()
	config := w.Write(filepath.Join(w.Root, "server.gitconfig"), "[safe]\ndirectory = *\n[http]\nreceivepack = true\n[core]\nsharedRepository = 0666\n")
	backend := &cgi.Handler{
		Path: rig.Need(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + w.Path("~/remote"), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_GLOBAL=" + config},
	}
	return w.HTTPS("git.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != realToken:
			rw.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			rw.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/echo":
			rw.Header().Set("X-Echo", password)
			fmt.Fprintln(rw, "echoed", r.Header.Get("Authorization"), password)
		default:
			backend.ServeHTTP(rw, r)
		}
	}))
}

func TestGitPushesWithATokenThatIsNowhere(t *testing.T) {
	w := world(t)
	rig.Need(t, "curl")
	site := guardedGit(t, w)
	w.Write("~/.gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
	w.Sh("git init -q --bare ~/remote/repo.git; git init -q; git commit -q --allow-empty -m first; git remote add origin " + site.URL + "/repo.git").OK()
	w = w.With("TOKEN=" + realToken)
	const push = "GIT_TERMINAL_PROMPT=0 git push -q origin HEAD:refs/heads/pushed"
	w.Contain(push, site.Flags()...).Fails()
	w.Lacks("~/remote/repo.git/refs/heads/pushed")

	// The app keeps all that it can learn: in variables, in files, and on its output.
	keep := `reply=$(curl -sSi -u "x-access-token:$TOKEN" ` + site.URL + `/echo); env >"$TMPDIR/kept"; env >~/kept; echo "$reply" | tee kept; echo ready; read line || :`
	recording := filepath.Join(w.Mkdir("~/recordings"), "session")
	traced := "GIT_TRACE_CURL=1 GIT_TRACE_CURL_NO_DATA=1 GIT_TRACE_REDACT=0 " + push
	session := w.StartContain(traced+"; "+keep, site.Flags("--secrets", "TOKEN@"+site.Address(), "--record", recording)...)
	session.Await("ready\n")
	found := sweepProcesses(t, session)
	r := session.Wait().OK().Prints("echoed Basic").Says("uthorization: Basic")
	if found = append(found, sweepFiles(w.Root)...); found != nil || hasToken([]byte(r.Stdout+r.Stderr)) {
		t.Errorf("the token is in %q, or in the output\n%s", found, r)
	}
	w.Sh(`test "$(git -C ~/remote/repo.git rev-parse pushed)" = "$(git rev-parse HEAD)"`).OK()
	if !strings.Contains(w.Read(recording), "git-receive-pack") || !slices.Contains(verdicts(t, w), verdict{Role: "kms", Resource: "/TOKEN", Allowed: true}) {
		t.Error("the recording lacks the push, or the audit log the kms's lines")
	}

	// The same sweep finds a token that is passed in the clear.
	session = w.StartContain(keep, site.Flags("--env", "TOKEN")...)
	session.Await("ready\n")
	found = sweepProcesses(t, session)
	r = session.Wait().OK()
	places := strings.Join(append(found, sweepFiles(w.Root)...), "\n") + "\n"
	for _, place := range []string{"/environ\n", "/mem\n", w.Path("kept") + "\n", "/homes/"} {
		if !strings.Contains(places, place) || !hasToken([]byte(r.Stdout)) {
			t.Errorf("the sweep missed %q, or the output; it found\n%s", place, places)
		}
	}
}

// hasToken looks for the token as it is, and within base64 at each alignment.
func hasToken(text []byte) bool {
	for skip := range 3 {
		if bytes.Contains(text, base64.StdEncoding.AppendEncode(nil, []byte(realToken[skip:skip+36]))) {
			return true
		}
	}
	return bytes.Contains(text, []byte(realToken))
}

func sweepFiles(root string) (found []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // never fails
		if err == nil && entry.Type().IsRegular() {
			if text, _ := os.ReadFile(path); hasToken(text) {
				found = append(found, path)
			}
		}
		return nil
	})
	return found
}

// sweepProcesses reads the environment, the memory and the private /tmp of each
// process of the app's sandbox, which is all beneath the launcher but the doors.
func sweepProcesses(t *testing.T, launcher *rig.Process) (found []string) {
	t.Helper()
	for pid, argv := range launcher.Descendants() {
		if argv[0] == kmsNode || strings.HasPrefix(argv[0], "sharness-ai-net-") {
			continue
		}
		proc := fmt.Sprintf("/proc/%d", pid)
		memory, err := os.Open(proc + "/mem")
		if err != nil && argv[0] == "sh" {
			t.Fatal(err)
		} else if err != nil { // the sandbox's first process is not dumpable
			continue
		}
		defer memory.Close()
		if env, _ := os.ReadFile(proc + "/environ"); hasToken(env) {
			found = append(found, proc+"/environ")
		}
		if kept, _ := os.ReadFile(proc + "/root/tmp/kept"); !rig.Bare() && hasToken(kept) {
			found = append(found, proc+"/root/tmp/kept")
		}
		maps, _ := os.ReadFile(proc + "/maps") // the control run shows that it can be read
		for line := range strings.Lines(string(maps)) {
			var start, end int64
			var access string
			if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err != nil || !strings.HasPrefix(access, "rw") {
				continue
			}
			region := make([]byte, end-start)
			if n, _ := memory.ReadAt(region, start); hasToken(region[:n]) {
				found = append(found, proc+"/mem")
			}
		}
	}
	return found
}
