package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi"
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
	found := sweepProcesses(t, session, realToken)
	r := session.Wait().OK().Prints("echoed Basic").Says("uthorization: Basic")
	found = append(found, sweepFiles(w.Root, realToken)...)
	if found != nil || hasSecret([]byte(r.Stdout+r.Stderr), realToken) {
		t.Errorf("the token is in %q, or in the output\n%s", found, r)
	}
	w.Sh(`test "$(git -C ~/remote/repo.git rev-parse pushed)" = "$(git rev-parse HEAD)"`).OK()
	if !strings.Contains(w.Read(recording), "git-receive-pack") || !slices.Contains(verdicts(t, w), verdict{Role: "kms", Resource: "/TOKEN", Allowed: true}) {
		t.Error("the recording lacks the push, or the audit log the kms's lines")
	}

	// The same sweep finds a token that is passed in the clear.
	session = w.StartContain(keep, site.Flags("--env", "TOKEN")...)
	session.Await("ready\n")
	found = sweepProcesses(t, session, realToken)
	r = session.Wait().OK()
	places := strings.Join(append(found, sweepFiles(w.Root, realToken)...), "\n") + "\n"
	for _, place := range []string{"/environ\n", "/mem\n", w.Path("kept") + "\n", "/homes/"} {
		if !strings.Contains(places, place) || !hasSecret([]byte(r.Stdout), realToken) {
			t.Errorf("the sweep missed %q, or the output; it found\n%s", place, places)
		}
	}
}
