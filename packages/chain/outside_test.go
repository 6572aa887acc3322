package chain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// answering is a compiler that gives one answer, whatever it is asked.
type answering struct{ answer *policy.Document }

func (a answering) Pin() policy.Pin {
	return policy.Pin{Level: a.answer.Level() + 1, URL: "https://compiler.test:1", Authority: policy.Hash("sha256:" + strings.Repeat("0", 64))}
}

func (a answering) Compile(*policy.Document) (*policy.Document, error) { return a.answer, nil }

func answered(doc, answer *policy.Document) (chain.Chain, error) {
	return chain.Options{Compilers: map[int]chain.Compiler{answer.Level() + 1: answering{answer}}}.Compile(doc)
}

func TestAnAnswerIsCheckedAtEveryLevel(t *testing.T) {
	want := mustCompile(t, sentence+"  sites: [a.test, b.test]\n")
	less, more := mustCompile(t, sentence+"  sites: [a.test]\n"), mustCompile(t, sentence+"  sites: [a.test, b.test, c.test]\n")
	for i := 1; i < len(want); i++ {
		if _, err := answered(want[0], more[i]); !strings.Contains(fmt.Sprint(err), map[bool]string{true: "has tls c.test:443", false: "other mechanisms"}[i < 4]) {
			t.Errorf("a wider level %d: %v", 5-i, err)
		}
		if i == 4 {
			continue
		}
		for _, answer := range []chain.Chain{want, less} {
			c, err := answered(want[0], answer[i])
			if err != nil {
				t.Fatal(err)
			}
			pin := chain.Body[*policy.Manifest](c).Compilers[0]
			if got := actsOf(c); got.beyond(actsOf(answer)) != nil || actsOf(answer).beyond(got) != nil || pin.Asked != want[i-1].Hash() || pin.Answer != answer[i].Hash() {
				t.Errorf("level %d: the chain is not the answer's, or pins %v", 5-i, pin)
			}
			if loaded, err := chain.Load(save(t, c), doors...); err != nil || !slices.Equal(hashes(loaded), hashes(c)) {
				t.Errorf("level %d: saved, and loaded without the compiler: %v", 5-i, err)
			}
		}
	}
}

func TestNoAnswerWidens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, with := anyGrants(t), fragments(t)
		want, answer := under(t, nounsOf(g, with...)), nounsOf(g, with[:rapid.IntRange(0, len(with)).Draw(t, "kept")]...)
		if maybe(t, "more") {
			answer.With = append(slices.Clip(answer.With), fragments(t)...)
		}
		given := under(t, answer, layerOf(t, "ceiling", anyGrants(t)))
		c, err := answered(want[0], given[1])
		if err != nil {
			if !strings.Contains(err.Error(), "more than was asked for") {
				t.Fatal(err)
			}
			return
		}
		if more := append(actsOf(c).beyond(actsOf(want)), actsOf(c).beyond(actsOf(given))...); more != nil {
			t.Fatalf("beyond the question or the answer: %v", more)
		}
	})
}
