//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const fleetPolicy = `pbp: 1
level: 3
id: "An agent: yes"
workspace: .
files:
  write: [.]
  guard: [{path: ./ledger, append_only: true}]
database: {sqlite: ./shop.sqlite, tables: [{name: orders}]}
process: {max_memory_mb: 256}
network:
  sites: [%q, %q]
  resolve: {open.test: 127.0.0.1, api.test: 127.0.0.1, model.test: 127.0.0.1}
secrets: ["TOKEN@%[2]s"]
model:
  names: [m]
  calls: {max: 1}
  upstreams: [{api: anthropic, url: "%s/base", secret: ANTHROPIC_API_KEY}]
`

func TestKubernetesAcceptsTheDeploymentAndItsDoorsWork(t *testing.T) {
	rig.SkipIfBare(t, "no launcher takes part, so the mode makes no difference")
	c := cluster{estate: newEstate(t), machines: map[string]*rig.Machine{}, secrets: map[string]string{"TOKEN": farSecret, "ANTHROPIC_API_KEY": modelKey}}
	server, network := startAPIServer(t, c.World), rig.NewNetwork(t)
	for _, name := range []string{"app", "fs", "db", "net", "llm", "kms"} {
		c.machines[name] = network.Join()
	}
	var open, api, model *rig.Site
	c.machines["net"].Do(func() { // only the net door can reach these
		open = c.HTTPS("open.test", rig.Text("through the proxy"))
		api = c.HTTP("api.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "the real one: ", r.Header.Get("Authorization") == "Bearer "+farSecret)
		}))
		_, model, _ = withGateway(c.World)
	})
	source := writePolicy(c.World, "p.yaml", fmt.Sprintf(fleetPolicy, open.Address(), api.URL, model.URL))
	apply := func(namespace, file string, flags ...string) (objects []kubeObject) {
		server.namespace(namespace, "restricted")
		flags = append(flags, "--to", "kubernetes", "--namespace", namespace, "--image", "example.test/app", "--door-image", "example.test/doors")
		for text := range strings.SplitSeq(c.Sharness(append([]string{"policy", "translate", file}, flags...)...).OK().Stdout, "\n---\n") {
			o := decode[kubeObject](t, server.create(namespace, text))
			objects = append(objects, o)
			if o.Kind == "Deployment" { // the level is enforced on Pods, and no controller runs to make one
				server.create(namespace, fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: %s", o.Metadata.Name, o.Spec.Template.Spec))
			}
		}
		return objects
	}
	c.objects = apply("agents", source, "--trust-domain", "corp.test")
	apply("by-secret", source, "--identity", "secret")
	apply("alone", writePolicy(c.World, "alone.yaml", "{pbp: 1, level: 5, contain: {agent: a, workspace: .}}"))

	const privileged = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c, image: i, securityContext: {privileged: true}}]}"
	server.namespace("open", "privileged")
	server.create("open", privileged)
	if status, answer, _ := server.post("agents", privileged); status != http.StatusForbidden || !strings.Contains(answer, `violates PodSecurity \"restricted`) {
		t.Fatalf("a privileged Pod gets %d %s", status, answer)
	}

	// The relay comes first, and keeps the app from starting until its doors answer.
	c.hosts()
	app := c.objects[len(c.objects)-1]
	c.prepare(app, app.Spec.podSpec)
	sidecar := app.Spec.InitContainers[0]
	relay := c.start(app, sidecar)
	relay.Await("cannot be reached")
	if got := c.probe(app, sidecar.StartupProbe.HTTPGet.Port, sidecar.StartupProbe.HTTPGet.Path); got != bareAnswer("503 Service Unavailable") {
		t.Fatalf("without its doors the relay's probe gives %q", got)
	}
	doors := map[string]*rig.Process{}
	for _, o := range c.objects {
		if o.Kind == "Deployment" {
			pod := decode[podSpec](t, string(o.Spec.Template.Spec))
			c.prepare(o, pod)
			if strings.HasSuffix(o.Metadata.Name, "-db") {
				sqlite(c.World, c.Root+"/"+o.Metadata.Name+"/data/shop.sqlite", "create table orders (item text); insert into orders values ('a kettle')")
			}
			p := c.start(o, pod.Containers[0])
			c.awaitReady(o, pod.Containers[0], p)
			doors[pod.Containers[0].Command[0]] = p
		}
	}
	c.awaitReady(app, sidecar, relay)

	p := &prompt{Process: c.start(app, app.Spec.Containers[0], "sh", "-ec", promptLoop), t: t}
	const fs = `cd "$SHARNESS_AI_SESSION"; curl -sS -w '%{http_code}' --unix-socket fs.sock --cacert ca.pem --cert cert.pem --key key.pem https://localhost/v0/files/workspace/ledger`
	p.says(fs+"/append -d first", "20")
	p.says(fs+" -X PUT -d x", "append only", "403")
	p.says(fs, "first200")
	const db = `cd "$SHARNESS_AI_SESSION"; curl -sS --unix-socket db.sock --cacert ca.pem --cert cert.pem --key key.pem https://localhost/v0/`
	p.says(db+`select -d '{"table":"orders"}'`, "a kettle")
	p.says(db+`insert -d '{"table":"orders","values":{"item":"x"}}'`, `"status":403`)
	p.says("curl -sS "+open.URL, "through the proxy")
	p.says("curl -sS "+model.URL, "403")
	p.says(`curl -sS -H "Authorization: Bearer $TOKEN" `+api.URL, "the real one: true")
	ask := strings.TrimSuffix(askModel("m", "hello"), ";")
	p.says(ask, "heard ****")
	p.says(ask, `"row":"calls /`)
	p.says("env; ls /run/identity", "No such file")
	p.Wait().OK().Omits(farSecret, modelKey)
	doors["sharness-ai-kms"].Await(`"peer":"` + corp + "ns/agents/sa/")
	relay.Await("append only")
}
