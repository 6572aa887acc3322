package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	realToken  = "ghp_real7c41e9a05bd3f6281c7e94ab50d3f7e2"
	newerToken = "ghp_newer41e9a05bd3f6281c7e94ab50d3f7e21"
	kmsNode    = "sharness-ai-kms"
)

// tokenSite is a site that keeps the bearer token of each request.
type tokenSite struct {
	*rig.Site
	t *testing.T

	mu   sync.Mutex
	seen []string
}

func newTokenSite(t *testing.T, serve func(string, http.Handler) *rig.Site, name string) *tokenSite {
	t.Helper()
	rig.Need(t, "curl")
	b := &tokenSite{t: t}
	b.Site = serve(name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.seen = append(b.seen, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		fmt.Fprintln(w, "echo:", r.Header.Get("Authorization"))
	}))
	return b
}

// got checks the tokens that have arrived since it was last called.
func (b *tokenSite) got(want ...string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(b.seen, want) {
		b.t.Fatalf("%s got %q, want %q", b.Name, b.seen, want)
	}
	b.seen = nil
}

// bound returns the flags that bind TOKEN to the site, and then more.
func (b *tokenSite) bound(more ...string) []string {
	return append([]string{"--secrets", "TOKEN@" + b.URL, "--resolve", b.Name + "=127.0.0.1"}, more...)
}

func withToken(url string) string {
	return `curl -sS --location-trusted -H "Authorization: Bearer $TOKEN" '` + url + `'`
}

func TestSecretGoesToItsSiteAlone(t *testing.T) {
	w := world(t)
	own, other := newTokenSite(t, w.HTTPS, "own.test"), newTokenSite(t, w.HTTPS, "other.test")
	w = w.With("TOKEN=" + realToken)
	launch := func(url string) (standIn string) {
		r := w.Contain(`echo "$TOKEN"; `+withToken(url), own.bound(other.Flags()...)...).OK().Omits(realToken).Says("secret TOKEN goes to " + own.URL)
		standIn, _, _ = strings.Cut(r.Stdout, "\n")
		return standIn
	}
	first := launch(own.URL)
	own.got(realToken)
	second := launch(other.URL)
	other.got(second)
	redirected := launch(own.URL + "/?to=" + other.URL)
	own.got(realToken)
	other.got(redirected)
	if first == second || !strings.HasPrefix(first, "ghp_") || len(first) != len(realToken) {
		t.Errorf("two sessions have the stand-ins %q and %q", first, second)
	}
}

func TestSecretInTheClearOnlyIfTheBindingSaysSo(t *testing.T) {
	w := world(t).With("TOKEN=" + realToken)
	site := newTokenSite(t, w.HTTP, "plain.test")
	site.got(w.Contain(`echo "$TOKEN"; `+withToken(site.URL)+" >/dev/null", site.Flags("--secrets", "TOKEN@"+site.Address())...).OK().Text())
	w.Contain(withToken(site.URL), site.bound()...).OK().Omits(realToken)
	site.got(realToken)
}

func TestSecretIsInNoVariable(t *testing.T) {
	w := world(t).With("ANTHROPIC_API_KEY="+realToken, "COPY=Bearer "+realToken)
	passed := []string{"--agent", "claude", "--model", "none", "--env", "COPY"} // without the llm door, the preset passes the key
	w.Contain("env", passed...).OK().Prints("ANTHROPIC_API_KEY="+realToken, "COPY=Bearer "+realToken)
	w.Contain("env", append(passed, "--env", "ANTHROPIC_*", "--secrets", "ANTHROPIC_API_KEY")...).OK().
		Prints("ANTHROPIC_API_KEY=ghp_", "COPY=Bearer ghp_").Omits(realToken).Says("goes to api.anthropic.com")
}

func TestSecretBadInput(t *testing.T) {
	w := world(t)
	const binding = "--secrets=TOKEN@a.test"
	set := w.With("TOKEN=" + realToken)
	set.Contain("echo started", binding).OK().PrintsOnly("started")
	refused(t, w.Contain("echo started", binding), "TOKEN is missing")
	refused(t, w.With("TOKEN=").Contain("echo started", binding), "TOKEN is missing")
	refused(t, w.With("TOKEN=a\nb").Contain("echo started", binding), "TOKEN", "control character")
	refused(t, set.Contain("echo started # "+realToken, binding).Omits(realToken), "arguments", "TOKEN")
	for flags, says := range map[string]string{
		"--secrets=" + realToken + "@b.test":                 "give its name",
		"--env=COPY=" + realToken:                            "policy holds the value of TOKEN",
		"--secrets=GITHUB_TOKEN":                             "github.com",
		"--secret-command=TOKEN=false":                       "TOKEN is missing: its command failed",
		"--secret-command=TOKEN=true":                        "TOKEN is missing: it is empty",
		"--secret-command=TOKEN=exec yes 2>&-":               "more than",
		"--secret-command=OTHER=echo x":                      "no such secret",
		"--secret-command=" + realToken:                      "NAME=COMMAND",
		"--secret-envelope=" + w.Path("~/absent"):            "absent",
		"--secret-envelope=" + w.Write("~/clear", realToken): "not an envelope",
	} {
		refused(t, set.Contain("echo started", binding, flags).Omits(realToken), says)
	}
}

func TestSecretFromACommand(t *testing.T) {
	w := world(t)
	site := newTokenSite(t, w.HTTPS, "own.test")
	w.Program("~/tools/manager", "#!/bin/sh\necho "+realToken)
	// The app could have written this one, so it is passed over.
	w.Program("bin/manager", "#!/bin/sh\necho "+newerToken)
	w = w.WithPath("~/tools").WithPath("bin").With("TOKEN=unused")
	w.Sh("manager").OK().PrintsOnly(newerToken)
	w.Contain(withToken(site.URL), site.bound("--secret-command", "TOKEN=manager")...).OK().Omits(realToken)
	site.got(realToken)
	w.Contain("", site.bound("--secret-command", "TOKEN=manager", "--print")...).OK().Prints("TOKEN@").Omits("manager")
}

func TestAppCannotReachTheKMS(t *testing.T) {
	w := world(t).With("TOKEN=" + realToken)
	const binding = "--secrets=TOKEN@a.test"
	w.Contain("sharness-ai net call GET /v0/hello", binding).OK().Prints("sharness.net")
	w.Contain("sharness-ai kms call GET /v0/public", binding).Fails().Says("no kms door")

	session := w.StartContain(`echo ready; read folder; sharness-ai kms public --session "$folder"`, binding, "--read", "~")
	session.Await("ready")
	folder := w.State("sessions/" + kmsSession(t, w).Session)
	w.Sharness("kms", "public", "--session", folder).OK().Prints("sharness-kms-1-")
	session.Send(folder)
	session.Wait().Fails().PrintsOnly("ready")
}

func TestNoPolicyGivesTheAppAnEdgeToTheKMS(t *testing.T) {
	w := world(t).With("TOKEN=" + realToken)
	sentence := writePolicy(w, "sentence.json", w.Contain("", "--secrets=TOKEN@a.test", "--print").OK().Stdout)
	w.Sharness("policy", "check", "--verbose", sentence).OK().Prints("unwrap /TOKEN", "sharness.kms (")
	for _, level := range explain(t, w, sentence).Levels[3:] {
		name, text := "level"+strconv.Itoa(level.Level), string(level.Document)
		w.Run(writePolicy(w, name, text), "echo started").OK().PrintsOnly("started")
		refused(t, w.Run(writePolicy(w, name, strings.Replace(text, `"from": "net/direct"`, `"from": "app"`, 1)), "echo started"), "never answers the app or bash")
	}
}

func TestKMSPassesItsVectors(t *testing.T) {
	world(t).Sharness("conformance", "kms").OK().Prints("sharness.kms")
}

// Without namespaces the app sees the host's processes, and the launcher's
// environment has the token.
func TestAppCannotReadTheLaunchersEnvironment(t *testing.T) {
	w := world(t).With("TOKEN=" + realToken)
	for _, host := range []rig.Host{w.Host, rig.NoUserNamespaces} {
		session := w.On(host).StartContain(`echo ready; read pid; cat /proc/$pid/environ`, "--secrets=TOKEN@a.test")
		session.Await("ready")
		if !strings.Contains(w.Read(fmt.Sprintf("/proc/%d/environ", session.PID())), realToken) {
			t.Fatal("the token cannot be read from outside either")
		}
		session.Send(strconv.Itoa(session.PID()))
		if r := session.Wait().Fails().Omits(realToken); host == rig.NoUserNamespaces {
			r.Says("Permission denied", "kms stays dumpable")
		}
	}
}

// A password manager may keep a cache, and clear one.
func TestWhatASecretsCommandWritesIsStillHidden(t *testing.T) {
	w := world(t)
	cache := w.Path("~/shared/token.cache")
	w.Write("~/shared/old.cache", "stale")
	flags := []string{"--secrets=TOKEN@a.test", "--read", w.Path("~/shared"), "--secret-command", "TOKEN=rm -f " + w.Path("~/shared/old.cache") + "; echo " + realToken + " | tee " + cache}
	w.Contain("cat "+cache, append(flags, "--hide", cache, "--hide", "~/shared/old.cache")...).Fails().Says("Permission denied").Omits(realToken)
	w.Contain("cat "+cache, flags...).OK().Prints(realToken)
}
