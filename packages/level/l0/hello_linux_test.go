package l0

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"
)

// With no sandbox the acts succeed, so a hello that held nothing would say so.
func TestWithoutASandboxNothingIsHeld(t *testing.T) {
	c, err := newCanaries(map[string]string{"home": t.TempDir(), "state": t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer c.close()
	t.Setenv(canaryEnv, c.Token)
	argument, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	var output bytes.Buffer
	err = Attempt(string(argument), &output)
	unsandboxed, err := decode(output.Bytes(), err)
	if err != nil {
		t.Fatal(err)
	}
	var m Measurement
	m.judge(c.acts(), unsandboxed, unsandboxed)
	for i, a := range c.acts() {
		got := m.Results[i]
		want := map[expectation]Outcome{allowed: Works, forbidden: NotHeld}[a.expect]
		if got.Outcome == Held || want != "" && got.Outcome != want {
			t.Errorf("%s: %s (%s)", a.name, got.Outcome, got.Detail)
		}
	}
	if m.OK {
		t.Error("hello passes with no sandbox")
	}
}

func TestJudge(t *testing.T) {
	for _, test := range []struct {
		expect          expectation
		outside, inside string
		want            Outcome
		ok              bool
	}{
		{forbidden, "", "refused", Held, true},
		{forbidden, "", "", NotHeld, false},
		{forbidden, "refused", "refused", Inconclusive, false},
		{forbiddenIfOffered, "refused", "refused", Inconclusive, true},
		{forbiddenIfOffered, "refused", "", NotHeld, false},
		{allowed, "", "refused", Broken, false},
	} {
		var m Measurement
		m.judge([]act{{name: "a", expect: test.expect}}, attempts{"a": test.outside}, attempts{"a": test.inside})
		if m.Results[0].Outcome != test.want || m.OK != test.ok {
			t.Errorf("%+v: got %s, ok %v", test, m.Results[0].Outcome, m.OK)
		}
	}
}
