package l1

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v4"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

func translate(t *testing.T, to, id string, g policy.Grants, env ...string) Translation {
	t.Helper()
	doc, err := policy.New(&policy.Nouns{PBP: 1, Level: 3, ID: id, Grants: g}, standard.Vocabularies()...)
	if err != nil {
		t.Fatal(err)
	}
	c, err := chain.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	host := launcher.Host{Paths: hostpath.Resolver{Home: t.TempDir(), Dir: "/project"}, State: state.Dir(t.TempDir()), Env: env}
	result, err := Translate(c, to, Options{Host: host, Image: "image"})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantFates(t *testing.T, result Translation, want map[string]vocabulary.Fate) {
	t.Helper()
	for name, fate := range want {
		i := slices.IndexFunc(result.Rows, func(r Row) bool { return r.Name == name })
		if i < 0 || result.Rows[i].Fate != fate {
			t.Errorf("%s: want %q %s in %+v", result.Form, name, fate, result.Rows)
		}
		if listed := slices.Contains(result.Summary(), "  "+name); listed == (fate == vocabulary.Held) {
			t.Errorf("%s: %q is %s, and listed: %v", result.Form, name, fate, listed)
		}
	}
}

func TestKubernetes(t *testing.T) {
	const value = "yes\n---\nkind: $(HOME) \x1b"
	result := translate(t, "kubernetes", "An ID: {x}", policy.Grants{
		Files:   policy.Files{Read: []string{"/usr"}, Write: []string{"./a: b", "./out #1"}, ReadOnly: []string{"./out #1/keep", "/usr"}, Hide: []string{"/etc/key"}},
		Network: &policy.Network{ConnectTCPPorts: []int{443}},
		Process: policy.Process{MaxMemoryMB: new(int64(64)), MaxPids: new(int64(9)), MaxSeconds: new(int64(5))},
		Env:     []string{"on=" + value},
	})
	wantFates(t, result, map[string]vocabulary.Fate{
		"read /usr": vocabulary.Narrower, "write ./a: b": vocabulary.Narrower, "read_only ./out #1/keep": vocabulary.Wider, "read_only /usr": vocabulary.Held, "hide /etc/key": vocabulary.Wider,
		"connect tcp:443": vocabulary.Held, "at most 64 MB of memory": vocabulary.Held, "at most 5 seconds": vocabulary.Held, "at most 9 processes and threads": vocabulary.Wider,
	})
	var network, pod struct {
		Metadata struct{ Labels map[string]string }
		Spec     struct {
			PodSelector struct {
				MatchLabels map[string]string `yaml:"matchLabels"`
			} `yaml:"podSelector"`
			Containers []struct {
				Env []struct{ Name, Value string }
			}
		}
	}
	dec := yaml.NewDecoder(strings.NewReader(result.Text))
	if dec.Decode(&network) != nil || dec.Decode(&pod) != nil || dec.Decode(new(yaml.Node)) == nil {
		t.Fatalf("want two documents in\n%s", result.Text)
	}
	const label = "app.kubernetes.io/instance"
	if name := pod.Metadata.Labels[label]; !strings.HasPrefix(name, "sharness-an-id---x-") || network.Spec.PodSelector.MatchLabels[label] != name {
		t.Errorf("the NetworkPolicy does not select the Pod:\n%s", result.Text)
	}
	if env := pod.Spec.Containers[0].Env; env[len(env)-1].Value != strings.ReplaceAll(value, "$", "$$") {
		t.Errorf("the variables are %q", env)
	}
	for _, want := range []string{`name: "on"`, "port: 443", "memory: 64Mi", "activeDeadlineSeconds: 5", `mountPath: "/workspace/out #1"`, "readOnlyRootFilesystem: true", "allowPrivilegeEscalation: false"} {
		if !strings.Contains(result.Text, want) {
			t.Errorf("no %q in\n%s", want, result.Text)
		}
	}
}

func TestClaudeCodeOpensOnlyWhatItCanSpell(t *testing.T) {
	result := translate(t, "claude-code", "a", policy.Grants{
		Files: policy.Files{
			Read: []string{".", "/data/*", "/x) Bash(y"}, Write: []string{".", "/drop"}, ExecReadable: true,
			Hide: []string{"./**/.env", "./keys/{a,b}"},
		},
		Network: &policy.Network{
			Sites:    []string{"a.test", "*.b.test", "https://c.test/only", "pinned.test", "d.test"},
			Requests: []policy.Requests{{Site: "e.test", Methods: []string{"GET"}}},
			Keys:     policy.Keys{"resolve": []byte(`{"pinned.test":"192.0.2.1"}`)},
		},
		Secrets: []string{"TOKEN@d.test"},
	})
	wantFates(t, result, map[string]vocabulary.Fate{
		"read .": vocabulary.Held, "write .": vocabulary.Held, "read /data/*": vocabulary.Narrower, "read /x) Bash(y": vocabulary.Narrower, "write /drop": vocabulary.Narrower, "hide ./keys/{a,b}": vocabulary.Narrower,
		"tls a.test:443": vocabulary.Held, "tls *.b.test:443": vocabulary.Wider, "tls c.test:443/only": vocabulary.Narrower, "tls pinned.test:443": vocabulary.Narrower,
	})
	var got claudeSettings
	if err := json.Unmarshal([]byte(result.Text), &got); err != nil {
		t.Fatal(err)
	}
	for _, lists := range [][2][]string{
		{slices.Sorted(slices.Values(got.Sandbox.Network.AllowedDomains)), {"*.b.test:443", "a.test:443", "d.test:443"}},
		{got.Sandbox.Filesystem.AllowRead, {"/project", "/tmp/claude-http-*.sock"}},
		{got.Sandbox.Filesystem.AllowWrite, {"/project"}},
		{got.Sandbox.Filesystem.DenyRead, {"/", "/project/**/.env", "/project/keys"}},
	} {
		if !slices.Equal(lists[0], lists[1]) {
			t.Errorf("got %q, want %q", lists[0], lists[1])
		}
	}
	if !slices.Equal(got.Sandbox.Credentials.EnvVars, []claudeVariable{{"TOKEN", "deny"}}) {
		t.Errorf("the secret is not withheld:\n%s", result.Text)
	}
}
