package chain_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

func TestCompilationIsDeterministic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, layer := anyPolicy(t), layerOf(t, "l", anyGrants(t))
		first := under(t, body, layer)
		reread, err := policy.Parse("", first[0].Canonical(), doors...)
		if err != nil {
			t.Fatal(err)
		}
		for _, body := range []policy.Body{body, reread.Body()} {
			if again := under(t, body, layer); !slices.Equal(hashes(again), hashes(first)) {
				t.Fatalf("%v\n%v", hashes(first), hashes(again))
			}
		}
	})
}

func TestALayerNeverWidens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, ceiling := anyPolicy(t), anyGrants(t)
		plain := actsOf(under(t, body))
		narrowed := actsOf(under(t, body, layerOf(t, "l", ceiling)))
		if more := narrowed.beyond(plain); more != nil {
			t.Fatalf("the layer grants %v", more)
		}
		for a := range narrowed {
			if granted, spoken := names(ceiling, a); spoken && !granted {
				t.Fatalf("the layer lets %v through", a)
			}
		}
	})
}

func whole(c chain.Chain) policy.Layer { return narrow.Whole("whole", chain.Body[*policy.Manifest](c)) }

func TestAManifestAsALayerLeavesOnlyWhatBothAllow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, other := anyPolicy(t), under(t, anyPolicy(t))
		both := actsOf(under(t, body, whole(other)))
		if more := append(both.beyond(actsOf(under(t, body))), both.beyond(actsOf(other))...); more != nil {
			t.Fatalf("one of the two lacks %v", more)
		}
	})
}

func sameActs(t *rapid.T, a, b chain.Chain) {
	t.Helper()
	if first, second := actsOf(a), actsOf(b); !maps.Equal(first, second) {
		t.Fatalf("only the first allows %v, and only the second %v", first.beyond(second), second.beyond(first))
	}
}

// Wildcards are left out where a policy and a layer change places, or two layers
// do: a wildcard is not narrowed to one host, though one host passes a wildcard.
func TestIntersectionIsCommutative(t *testing.T) {
	t.Run("of two policies, and exact", rapid.MakeCheck(func(t *rapid.T) {
		a, b := under(t, nounsOf(plainGrants(t, hosts))), under(t, nounsOf(plainGrants(t, hosts)))
		both, other := under(t, a[0].Body(), whole(b)), actsOf(b)
		sameActs(t, both, under(t, b[0].Body(), whole(a)))
		for _, lost := range actsOf(a).beyond(actsOf(both)) {
			if other[lost] {
				t.Fatalf("both allow %v, and it is lost", lost)
			}
		}
	}))
	t.Run("of two layers, by their names", rapid.MakeCheck(func(t *rapid.T) {
		body, a, b := anyPolicy(t), plainGrants(t, hosts), plainGrants(t, hosts)
		sameActs(t, under(t, body, layerOf(t, "1", a), layerOf(t, "2", b)), under(t, body, layerOf(t, "1", b), layerOf(t, "2", a)))
	}))
	t.Run("of two layers, to the hash", rapid.MakeCheck(func(t *rapid.T) {
		body, a, b := anyPolicy(t), layerOf(t, "1", anyGrants(t)), layerOf(t, "2", anyGrants(t))
		if !slices.Equal(hashes(under(t, body, a, b)), hashes(under(t, body, b, a))) {
			t.Fatal("the order of two layers changes a hash")
		}
	}))
}

func TestIntersectionIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, g := anyPolicy(t), anyGrants(t)
		plain, once := under(t, body), under(t, body, layerOf(t, "1", g))
		sameActs(t, plain, under(t, body, whole(plain)))
		sameActs(t, once, under(t, body, layerOf(t, "1", g), layerOf(t, "2", g)))
		// The manifest records its layer, which is applied again.
		if again := under(t, chain.Body[*policy.Manifest](once)); !slices.Equal(hashes(again), hashes(once[len(once)-2:])) {
			t.Fatalf("a manifest changes under its own layer:\n%s\n%s", again[0].Canonical(), again[1].Canonical())
		}
	})
}

// asked returns a document's grants and those of its fragments.
func asked(own policy.Grants, with []policy.Fragment) []policy.Grants {
	all := []policy.Grants{own}
	for _, f := range with {
		for _, row := range f.Rows {
			f.Files.Write = append(f.Files.Write, row.Resource)
		}
		all = append(all, f.Grants)
	}
	return all
}

func TestALowerLevelGrantsOnlyWhatWasAsked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := under(t, anyPolicy(t))
		nouns := chain.Body[*policy.Nouns](c)
		words := [][]policy.Grants{asked(nouns.Grants, nouns.With)}
		if intent := chain.Body[*policy.Intent](c); intent != nil { // a profile's own paths and hosts are not probed
			s := intent.Contain
			workspace := []string{s.Workspace}
			var commands policy.Keys
			bashrules.CommandsKey.Set(&commands, bashrules.CommandsKey.Get(nouns.Keys))
			words = append(words, asked(policy.Grants{
				Files:   policy.Files{Read: workspace, Write: workspace, ExecReadable: true},
				Network: &policy.Network{Sites: s.Sites}, Keys: commands,
				Process: policy.Process{MaxMemoryMB: s.Budget.MemoryMB},
			}, intent.With))
		}
		for a := range actsOf(c) {
			for _, level := range words {
				if !allow(level, a) {
					t.Fatalf("nothing asks for %v in %s", a, c[0].Canonical())
				}
			}
		}
	})
}

// allow adds up grants, while every cap holds.
func allow(all []policy.Grants, a act) bool {
	granted := 0
	for _, g := range all {
		if all[0].Files.ExecReadable {
			g.Files.Exec = slices.Concat(g.Files.Exec, g.Files.Read)
		}
		if ok, _ := names(g, a); ok {
			granted++
		}
	}
	return granted == len(all) || granted > 0 && a.verb != "memory" && a.verb != "pids"
}

func TestASavedChainAlteredAtAnyLevelIsRefused(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := anySentence(r)
		s.Contain.Workspace = "/mine"
		c := under(r, s, layerOf(r, "l", policy.Grants{Files: policy.Files{Write: []string{"/mine", "/d"}}, Env: some(r, "env", variables)}))
		if loaded, err := chain.Load(save(t, c), doors...); err != nil || !slices.Equal(hashes(loaded), hashes(c)) {
			r.Fatalf("an unaltered chain: %v", err)
		}
		i := rapid.IntRange(0, len(c)-1).Draw(r, "level")
		parts := bytes.Split(c[i].Canonical(), []byte(`"/mine"`))
		at := rapid.IntRange(1, len(parts)-1).Draw(r, "place")
		text := slices.Concat(bytes.Join(parts[:at], []byte(`"/mine"`)), []byte(`"/yours"`), bytes.Join(parts[at:], []byte(`"/mine"`)))
		doc, err := policy.Parse("", text, doors...)
		if err != nil {
			r.Fatal(err)
		}
		altered := map[string]chain.Chain{"alone": slices.Concat(c[:i], chain.Chain{doc}, c[i+1:])}
		if below, err := chain.Compile(doc); err == nil && i > 0 {
			altered["with the levels below"] = slices.Concat(c[:i], below)
		}
		for how, chained := range altered {
			if _, err := chain.Load(save(t, chained), doors...); err == nil {
				r.Fatalf("a chain loads with level %d altered %s", doc.Level(), how)
			}
		}
	})
}

func TestWiderMissesNoAct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGrants(t)
		a := under(t, nounsOf(g))
		b := under(t, nounsOf(g, fragments(t)...))
		if maybe(t, "nothing in common") {
			b = under(t, anyPolicy(t))
		}
		for _, pair := range [][2]chain.Chain{{a, b}, {b, a}, {b, b}} {
			wider, err := pair[0].Wider(pair[1])
			more := actsOf(pair[0]).beyond(actsOf(pair[1]))
			if err != nil || more != nil && wider == nil || pair[0][0] == pair[1][0] && wider != nil {
				t.Fatalf("the acts %v, reported as %v (error: %v)", more, wider, err)
			}
		}
	})
}

func TestALayersMasksHoldEveryRole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom(paths).Draw(t, "mask")
		mask := policy.Fragment{Level: 2, Rows: []policy.Row{{Resource: path, Op: policy.OpReadOnly}}}
		if maybe(t, "level 1") {
			mask = policy.Fragment{Level: 1, Mounts: []policy.Mount{{Kind: policy.MountReadOnly, Path: path}}}
		}
		layers, err := l3.Layers(doors, "l", nounsOf(policy.Grants{}, mask))
		if err != nil {
			t.Fatal(err)
		}
		for a := range actsOf(under(t, anyPolicy(t), layers...)) {
			if a.verb == "write" && policy.Within(a.object, path) {
				t.Fatalf("the layer lets %v through", a)
			}
		}
	})
}
