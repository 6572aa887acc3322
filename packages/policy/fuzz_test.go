package policy_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func FuzzCanonical(f *testing.F) {
	for _, v := range slices.Concat(vectors(f, "canonical.json"), vectors(f, "canonical-refused.json")) {
		f.Add([]byte(v.Input))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		canonical, err := policy.Canonical(text)
		if err != nil {
			return
		}
		if again, err := policy.Canonical(canonical); err != nil || !bytes.Equal(again, canonical) {
			t.Errorf("%q became %q, %v", canonical, again, err)
		}
		var before, after map[string]any
		if err := errors.Join(json.Unmarshal(text, &before), json.Unmarshal(canonical, &after)); err != nil || !reflect.DeepEqual(before, after) {
			t.Errorf("another reader sees %v, then %v: %v", before, after, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"v0.json", "v0.yaml", "level1.json", "level2.json", "level3.json", "level4.json", "level5.json"} {
		f.Add(testdata(f, name))
	}
	f.Add(`id: !!int "\e[2J"`)
	f.Add(`{"level":"\u009b2J"}`)
	f.Add(`{"\u001b[2J":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := policy.Parse("policy", []byte(text), doors...)
		if err != nil {
			wantRefusal(t, err, "policy:")
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Errorf("the error would drive a terminal: %q", err)
			}
			return
		}
		if again := mustParse(t, "p.json", string(doc.Canonical())); again.Hash() != doc.Hash() {
			t.Errorf("the canonical form %s has another hash", doc.Canonical())
		}
	})
}
