package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const (
	corp      = "spiffe://corp.test/"
	farSecret = "a-value-that-only-the-kms-has"
	farLedger = `{"resource":"/ledger","op":"*","where":{"append_only":true}}`
)

// estate is an organisation with an issuer, and an agent whose identity is in ~/id.
type estate struct {
	*rig.World
	t      *testing.T
	issuer *doortest.Issuer
}

func newEstate(t *testing.T) estate {
	t.Helper()
	e := estate{world(t), t, doortest.NewIssuer(t)}
	e.issuer.Issue(e.Path("~/id"), corp+"agents/one", time.Hour)
	return e
}

func (e estate) accepts(node string) (accepts, emits string) {
	type target struct{ Name, Accepts, Emits string }
	door, _, _ := strings.Cut(node, ".")
	targets := decode[[]target](e.t, e.Read(rig.Checkout("packages/"+door+"/rules/targets.json")))
	found := targets[slices.IndexFunc(targets, func(t target) bool { return t.Name == "sharness."+node })]
	return found.Accepts, found.Emits
}

// door returns a manifest's row for a node at an address.
func (e estate) door(node, address, rows string) string {
	accepts, emits := e.accepts(node)
	return fmt.Sprintf(`{"name":"sharness.%s","url":"https://%s","spiffe_id":"%s%[1]s","trust":"~/id/ca.crt","identity":"~/id","accepts":%[4]q,"emits":%q,"mode":"live","rows":[%s]}`,
		node, address, corp, accepts, emits, rows)
}

func (e estate) edge(from, node string) string {
	accepts, _ := e.accepts(node)
	return fmt.Sprintf(`{"from":%q,"to":%q,"accepts":%q}`, from, strings.ReplaceAll(node, ".", "/"), accepts)
}

// policy writes a sentence with these doors and edges, and more fragments.
func (e estate) policy(name, doors, edges string, more ...string) string {
	with := append(more, `{"level":2,"doors":[`+doors+`],"edges":[`+edges+`]}`)
	return writePolicy(e.World, name, `{"pbp":1,"level":5,"contain":{"agent":"a","workspace":"."},"with":[`+strings.Join(with, ",")+`]}`)
}

// serving returns the flags with which a node serves the agent, as a role, under a manifest.
func (e estate) serving(node, address, manifest, role, rows string, keys ...string) []string {
	dir := e.Mkdir(filepath.Join(e.Root, node))
	config := fmt.Sprintf("pbp: 1\nmanifest: %q\nidentity: %s\ncallers: [{spiffe_id: '%sagents/*', roles: [%s]}]\n%s",
		manifest, e.issuer.Issue(dir+"/id", corp+node, time.Hour), corp, role, strings.Join(keys, "\n"))
	return []string{
		"serve", "--listen", address, "--session", dir + "/session", "--config", e.Write(dir+"/config.yaml", config),
		"--policy", e.Write(dir+"/rows.json", `{"pbp":1,"id":"far","rows":[`+rows+`]}`),
	}
}

// program returns a bundled node under its own name.
func (e estate) program(node string) string {
	path := filepath.Join(e.Root, "sharness-ai-"+strings.ReplaceAll(node, ".", "-"))
	e.Exec("ln", "-sf", rig.Binary(), path).OK()
	return path
}

func manifestHash(t *testing.T, r *rig.Result) string {
	t.Helper()
	levels := decode[savedChain](t, r.OK().Stdout).Levels
	return levels[len(levels)-2].Hash
}

func serves(p *rig.Process) *rig.Process {
	p.Await(`{"url":"https://`)
	return p
}

// prompt is a shell in a sandbox that runs one command after another.
type prompt struct {
	*rig.Process
	t     *testing.T
	asked int
}

const promptLoop = `echo ready; while read -r line; do (eval "$line") 2>&1 </dev/null || :; done`

func (p *prompt) run(command string) string {
	p.t.Helper()
	p.asked++
	start, end := fmt.Sprintf("<%d>", p.asked), fmt.Sprintf("</%d>", p.asked)
	p.Send(fmt.Sprintf("printf '%s'; %s || :; echo '%s'", start, command, end))
	_, out, _ := strings.Cut(p.Await(end), start)
	return strings.TrimSuffix(strings.TrimSpace(out), end)
}

func (p *prompt) says(command string, texts ...string) {
	p.t.Helper()
	out := p.run(command)
	for _, text := range texts {
		if !strings.Contains(out, text) {
			p.t.Fatalf("%s: want %q in %s", command, text, out)
		}
	}
}

func appendFar(text string) string {
	return "sharness-ai fs call POST /v0/files/ledger/append " + text + " && echo stored"
}

func loopbackAddress() string { return fmt.Sprint("127.0.0.1:", rig.FreePort()) }

func TestARemoteDoorIsCheckedAndItsKeyStaysOutside(t *testing.T) {
	e, address, probes := newEstate(t), loopbackAddress(), loopbackAddress()
	door, edge := e.door("fs.disk", address, farLedger), e.edge("app", "fs.disk")
	source, root := e.policy("p.json", door, edge), e.Mkdir(filepath.Join(e.Root, "data"))
	refused(t, e.Run(source, "echo started"), "sharness.fs.disk at https://"+address, "cannot be reached")
	flags := e.serving("fs.disk", address, manifestHash(t, e.Sharness("explain", "--format", "json", source)), "app", farLedger, "probes: "+probes)
	server := serves(e.Start(rig.Binary(), slices.Concat([]string{"fs"}, flags, []string{"--target", "disk", "--root", root})...))

	p := &prompt{Process: e.StartRun(source, promptLoop, "--verbose"), t: t}
	p.Await("sharness.fs.disk at https://" + address)
	p.says(appendFar("a"), "stored")
	p.says("sharness-ai fs call PUT /v0/files/ledger x", `"status":403`, "append only")
	p.says("sharness-ai fs call GET /v0/log", "only the launcher")
	p.says("head -c 3000000 /dev/zero | sharness-ai fs call PUT /v0/files/big - && sharness-ai fs call GET /v0/files/big | wc -c", "3000000")
	key := strings.Split(e.Read("~/id/tls.key"), "\n")[1]
	if out := p.run(`cat ` + e.Path("~/id/tls.key") + ` "$SHARNESS_AI_SESSION"/*.pem; env`); strings.Contains(out, key) || !strings.Contains(out, "PRIVATE KEY") {
		t.Fatalf("want the session's key alone in %s", out)
	}

	// Each end's identity expires and is renewed, and the door's process stops and goes on.
	ready := func() string { return e.Exec("curl", "-s", "-w", "%{http_code}", "http://"+probes+"/readyz").Text() }
	for dir, id := range map[string]string{e.Path("~/id"): "agents/one", e.Root + "/fs.disk/id": "fs.disk"} {
		e.issuer.Issue(dir, corp+id, -time.Minute)
		p.says(appendFar("x"), `"allowed":false`, "expired")
		if got, want := ready(), map[string]string{"fs.disk": "503", "agents/one": "200"}[id]; got != want {
			t.Fatalf("with %s expired, the probe gives %q", id, got)
		}
		e.issuer.Issue(dir, corp+id, time.Hour)
		p.says(appendFar("b"), "stored")
	}
	server.Signal(syscall.SIGSTOP)
	p.says("sharness-ai fs call GET /v0/files/ledger", `"allowed":false`, "built-in: link")
	server.Signal(syscall.SIGCONT)
	p.says("sharness-ai fs call GET /v0/files/ledger", "abb")
	p.Wait().OK()
	if !slices.ContainsFunc(verdicts(t, e.World), func(v verdict) bool { return v.Role == "fs/disk" && strings.Contains(v.Row, "append_only") }) {
		t.Errorf("the session's log lacks the door's refusal: %v", verdicts(t, e.World))
	}
	e.Sharness("log", "show", e.Root+"/fs.disk/session", "--format", "json").OK().Prints(corp + "agents/one")
	e.Sharness("manifest", "check", source).OK().Prints("on every call")
	e.Sharness("explain", "--format", "json", source).OK().Prints("the door may be on this machine")

	accepts, _ := e.accepts("fs.disk")
	other := strings.NewReplacer(accepts, "sha256:"+strings.Repeat("0", 64))
	for words, file := range map[string]string{
		"differ in the rows":         e.policy("rows.json", e.door("fs.disk", address, ""), edge),
		"differ in the accepts hash": e.policy("accepts.json", other.Replace(door), other.Replace(edge)),
		"answered in place of":       e.policy("id.json", strings.Replace(door, corp+"fs.disk", corp+"other", 1), edge),
		"serves the manifest":        e.policy("wider.json", door, edge, `{"level":3,"env":["MORE"]}`),
		"the app could read":         e.policy("reads.json", door, edge, `{"level":3,"files":{"read":["~/id/tls.key"]}}`),
		"the app could change":       e.policy("trust.json", strings.Replace(door, "~/id/ca.crt", "./ca.crt", 1), edge),
	} {
		refused(t, e.Run(file, "echo started"), words)
	}
	refused(t, e.Run(source, "echo started", "--layer", writeLayer(e.World, "env: []")), "must name that door too")
	e.Sharness("policy", "diff", source, e.Root+"/rows.json").Prints("append_only")
}

func TestARemoteDoorAsksOnItsOwnMachine(t *testing.T) {
	e, address := newEstate(t), loopbackAddress()
	const asks = `{"resource":"/ledger","op":"*","where":{"approval":true}}`
	source := e.policy("p.json", e.door("fs.disk", address, asks), e.edge("app", "fs.disk"))
	root := e.Mkdir(e.Root + "/data")
	server := serves(e.Start(e.program("fs.disk"), append(e.serving("fs.disk", address, "any", "app", asks), "--root", root)...))
	launch := e.StartRun(source, appendFar("a"))
	server.Await("request 1 waits")
	e.Lacks(root + "/ledger")
	e.Sharness("approve", "--session", e.Root+"/fs.disk/session", "1").OK()
	launch.Wait().OK().Prints("stored").Says("approval is given on that machine")
	e.Holds(root+"/ledger", "a")
}

// The net door is elsewhere, so the app has its proxy, and the secret never comes to this machine.
func TestARemoteNetDoorWithItsOwnKMS(t *testing.T) {
	e, netAt, kmsAt := newEstate(t), loopbackAddress(), loopbackAddress()
	open, part := e.HTTPS("open.test", rig.Text("through the proxy")), e.HTTPS("part.test", rig.Text("decrypted"))
	api := e.HTTP("api.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "the real one: ", r.Header.Get("Authorization") == "Bearer "+farSecret)
	}))
	sites := fmt.Sprintf(`{"resource":%q,"op":"tls"},{"resource":%q,"op":"http"},{"resource":%[2]q,"op":"http","where":{"secret":"TOKEN"}}`, open.Address(), api.Address())
	sites += fmt.Sprintf(`,{"resource":"%s/only","op":"tls"}`, part.Address())
	for _, name := range []string{open.Name, api.Name, part.Name} {
		sites += fmt.Sprintf(`,{"resource":%q,"op":"resolve","where":{"address":"127.0.0.1"}}`, name)
	}
	const unwrap = `{"subject":"net/direct","resource":"/TOKEN","op":"unwrap"}`
	kms, toKMS := e.door("kms", kmsAt, unwrap), e.edge("net/direct", "kms")
	source := e.policy("p.json", e.door("net.direct", netAt, sites)+","+kms, e.edge("app", "net.direct")+","+toKMS,
		`{"level":3,"files":{"read":["~/ca.pem"]},"env":["CURL_CA_BUNDLE"]}`)
	manifest := manifestHash(t, e.Sharness("explain", "--format", "json", source))
	files, _ := json.Marshal(map[string]string{"TOKEN": e.Write(e.Root+"/token", farSecret+"\n")})
	serves(e.Start(e.program("kms"), e.serving("kms", kmsAt, manifest, "net/direct", unwrap, "secrets: "+string(files))...))
	behind := fmt.Sprintf("doors: [%s]\nedges: [%s]", strings.ReplaceAll(kms, "~", e.Home), toKMS)
	net := serves(e.Start(e.program("net.direct"), e.serving("net.direct", netAt, manifest, "app", sites, behind)...))

	p := &prompt{Process: e.StartRun(source, promptLoop), t: t}
	p.says("curl -sS "+open.URL, "through the proxy")
	p.says("curl -sS https://other.test", "403")
	p.says(`curl -sS -H "Authorization: Bearer $TOKEN" `+api.URL, "the real one: true")
	if out := p.run("curl -sS " + part.URL + "/only"); part.Requests() > 0 {
		t.Fatalf("a site with a path was reached through the proxy, where the door cannot read it: %s", out)
	}
	p.says(`sharness-ai net call POST /v0/fetch '{"url":"`+part.URL+`/only"}'`, "decrypted")
	net.Signal(syscall.SIGTERM)
	net.Wait().OK()
	p.says("curl -sS "+api.URL, "built-in: link")
	p.Wait().OK().Omits(farSecret)
	refused(t, e.Run(source, "echo started", "--secret-command", "TOKEN=echo x"), "has its own secrets")
}
