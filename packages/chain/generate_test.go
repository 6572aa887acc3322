package chain_test

import (
	"pgregory.net/rapid"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/chain"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The words are few, so that two random policies often overlap.
var (
	paths     = []string{"/a", "/a/b", "/a/b/c", "/a/bc", "/d", "/d/e"}
	hosts     = []string{"a.test", "x.a.test", "b.test", "b.test:8443", "https://a.test/v1", "https://a.test/v1/x"}
	wildcards = append([]string{"*.a.test"}, hosts...)
	variables = []string{"X", "XY", "X*", "Z"}
)

func maybe(t *rapid.T, what string) bool { return rapid.Bool().Draw(t, "has "+what) }

// some returns a short list, which may be empty or absent.
func some(t *rapid.T, what string, from []string) []string {
	if !maybe(t, what) {
		return nil
	}
	return append([]string{}, rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, min(3, len(from)), rapid.ID).Draw(t, what)...)
}

func someCap(t *rapid.T, what string) *int64 {
	if !maybe(t, what) {
		return nil
	}
	return new(100 * rapid.Int64Range(0, 3).Draw(t, what))
}

// plainGrants are those that need no door but net.
func plainGrants(t *rapid.T, sites []string) policy.Grants {
	g := policy.Grants{
		Files: policy.Files{
			Read: some(t, "read", paths), Write: some(t, "write", paths), Exec: some(t, "exec", paths), ReadOnly: some(t, "read_only", paths),
		},
		Process: policy.Process{MaxMemoryMB: someCap(t, "memory"), MaxPids: someCap(t, "pids")},
		Env:     some(t, "env", variables),
	}
	if list := some(t, "sites", sites); list != nil {
		g.Network = &policy.Network{Sites: list}
	}
	return g
}

func anyGrants(t *rapid.T) policy.Grants {
	g := plainGrants(t, wildcards)
	g.Files.Devices, g.Files.Hide = some(t, "devices", paths), some(t, "hide", paths)
	if g.Network != nil && maybe(t, "requests") {
		methods := rapid.SampledFrom([][]string{{"GET"}, {"GET", "POST"}, {"POST"}}).Draw(t, "methods")
		g.Network.Requests = []policy.Requests{{Site: "https://c.test/v1", Methods: methods, MaxBytes: someCap(t, "max_bytes")}}
	}
	if maybe(t, "secret") {
		g.Secrets = some(t, "secrets", []string{"K@s.test", "K@t.test", "L@s.test"})
	}
	for _, path := range some(t, "guards", paths) {
		fsrules.GuardKey.Set(&g.Files.Keys, append(fsrules.GuardKey.Get(g.Files.Keys), fsrules.Guard{Path: path, AppendOnly: maybe(t, "append_only")}))
	}
	if profiles := some(t, "profiles", []string{"analyse", "build"}); len(profiles) > 0 {
		w := &bashrules.Commands{Profiles: profiles}
		if programs := some(t, "programs", paths); len(programs) > 0 {
			w.Programs = programs
		}
		bashrules.CommandsKey.Set(&g.Keys, w)
	}
	if maybe(t, "model") {
		m := &llmrules.Model{Twin: true}
		if maybe(t, "quarantine") {
			m.Quarantine = &llmrules.Quarantined{Schema: []byte(`{"type":"object"}`)}
		}
		llmrules.ModelKey.Set(&g.Keys, m)
	}
	return g
}

// fragments returns rows of levels 3, 2 and 1.
func fragments(t *rapid.T) (with []policy.Fragment) {
	if maybe(t, "level 3") {
		with = append(with, policy.Fragment{Level: 3, Grants: plainGrants(t, wildcards)})
	}
	for _, path := range some(t, "level 2", paths) {
		with = append(with, policy.Fragment{Level: 2, Rows: []policy.Row{{Resource: path, Op: policy.OpWrite}}})
	}
	for _, path := range some(t, "level 1", paths) {
		with = append(with, policy.Fragment{Level: 1, Mounts: []policy.Mount{{Kind: policy.MountReadOnly, Path: path}}})
	}
	return with
}

func nounsOf(g policy.Grants, with ...policy.Fragment) *policy.Nouns {
	return &policy.Nouns{PBP: 1, Level: 3, ID: "p", Grants: g, With: with}
}

func anySentence(t *rapid.T) *policy.Intent {
	return &policy.Intent{PBP: 1, Level: 5, With: fragments(t), Contain: policy.Sentence{
		Agent:     rapid.SampledFrom([]string{"a", "claude", "codex"}).Draw(t, "agent"),
		Profile:   rapid.SampledFrom([]string{"", "orchestrator", "tool-server"}).Draw(t, "profile"),
		Workspace: rapid.SampledFrom(paths).Draw(t, "workspace"),
		Sites:     some(t, "sites", wildcards),
		Budget:    &policy.Budget{Caps: policy.Caps{MemoryMB: someCap(t, "memory")}},
	}}
}

func anyPolicy(t *rapid.T) policy.Body {
	if rapid.IntRange(0, 3).Draw(t, "kind") == 3 {
		return anySentence(t)
	}
	return nounsOf(anyGrants(t), fragments(t)...)
}

func layerOf(t *rapid.T, name string, g policy.Grants) policy.Layer {
	layers, err := l3.Layers(doors, name, nounsOf(g))
	if err != nil {
		t.Fatal(err)
	}
	return layers[0]
}

func under(t *rapid.T, body policy.Body, layers ...policy.Layer) chain.Chain {
	t.Helper()
	doc, err := policy.New(body, doors...)
	if err != nil {
		t.Fatal(err)
	}
	c, err := chain.Options{Layers: layers}.Compile(doc)
	if err != nil {
		t.Fatalf("%v\n%s", err, doc.Canonical())
	}
	return c
}
