package rows

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func compile(text string, ask Ask) (*Set, error) {
	var rows []policy.Row
	if err := json.Unmarshal([]byte("["+text+"]"), &rows); err != nil {
		panic(err)
	}
	return Compile(rows, map[policy.Op]Op{
		"read": {Effect: Reads}, "write": {Effect: Replaces},
		"append": {Appends, "write"}, "delete": {Removes, "write"}, "mkdir": {Creates, "write"},
	}, ask)
}

func where(t *testing.T, op, conditions string, ask Ask) *Set {
	t.Helper()
	set, err := compile(`{"resource":"/d","op":"`+op+`","where":{`+conditions+`}}`, ask)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// missing stands for a resource that does not exist.
const missing = "\x00"

type request struct {
	op        policy.Op
	old, body string
}

func content(text string) *io.SectionReader {
	if text == missing {
		return nil
	}
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func (r *request) act(do func() error) Act {
	return Act{Lock: new(sync.Mutex), Do: do, Inspect: func() (Facts, error) {
		f := Facts{Old: content(r.old), Body: content(r.body)}
		if r.body == "secret" {
			f.Secret = "test key"
		}
		return f, nil
	}}
}

// try returns the reason for a refusal, or "" if the request was carried out.
func (r *request) try(t *testing.T, set *Set) string {
	t.Helper()
	done := false
	m, err := set.Admit("app", r.op, "/d/f")
	if err == nil {
		err = m.Decide(t.Context(), r.act(func() error { done = true; return nil }))
	}
	v, _ := errors.AsType[wire.Verdict](err)
	if done != (err == nil) || err != nil && (v.Status != 403 || !strings.Contains(v.Row, " /d where")) {
		t.Errorf("done is %v, with %#v", done, err)
	}
	return v.Reason
}

func TestConditions(t *testing.T) {
	const amount = `"range":{"field":"/order/n","min":-1,"max":9007199254740991}`
	for _, c := range []struct {
		op, where string
		request
		refusal string
	}{
		{"*", `"never":true`, request{"read", "", ""}, "never"},
		{"delete", `"never":true`, request{"write", "", ""}, ""},
		{"*", `"within":["/d/f"]`, request{"write", "", ""}, ""},
		{"*", `"within":["/d/f2"]`, request{"read", "", ""}, "outside"},
		{"*", `"within":[]`, request{"read", "", ""}, "outside"},
		{"write", `"max_bytes":3`, request{"append", "ab", "c"}, ""},
		{"write", `"max_bytes":3`, request{"append", "ab", "cd"}, "more than 3"},
		{"*", `"max_bytes":0`, request{"read", "ab", "ab"}, ""},
		{"read", `"max_bytes":1`, request{"read", "ab", "ab"}, "more than 1"},
		{"*", `"refuse_secrets":true`, request{"read", "", "secret"}, "test key"},
		{"*", `"schema":{"type":"integer","maximum":9}`, request{"append", "1\n", "2 3"}, ""},
		{"*", `"schema":{"type":"integer","maximum":9}`, request{"append", "1", "2"}, "whole record"},
		{"*", `"schema":{"type":"integer","maximum":9}`, request{"write", "", "12"}, "does not fit"},
		{"*", `"schema":{"$ref":"#"}`, request{"write", "", "1"}, "does not fit"},
		{"*", `"schema":{}`, request{"write", "", strings.Repeat("[", 65) + strings.Repeat("]", 65)}, "well-formed"},
		{"*", `"schema":{}`, request{"append", "", strings.Repeat("1\n", 1<<16+1)}, "well-formed"},
		{"*", `"schema":{}`, request{"write", "", strings.Repeat(" ", maxJudged) + "1"}, "can judge"},
		{"*", `"schema":{}`, request{"append", "", strings.Repeat("1\n", 1<<16)}, ""},
		{"*", `"schema":{}`, request{"write", "", strings.Repeat("[", 64) + strings.Repeat("]", 64)}, ""},
		{"*", `"schema":{}`, request{"write", "", strings.Repeat(" ", 4<<20-1) + "1"}, ""},
		{"*", `"range":{"field":"n","min":0}`, request{"write", "", `{"n":1e-64}`}, ""},
		{"*", `"range":{"field":"n","min":0}`, request{"write", "", `{"n":1e-65}`}, "plain number"},
		{"*", `"range":{"field":"n","min":0}`, request{"write", "", `{"n":1e65}`}, "plain number"},
		{"*", `"range":{"field":"n","min":0}`, request{"write", "", `{"n":` + strings.Repeat("1", 60) + "e+64}"}, ""},
		{"*", `"range":{"field":"n","min":0}`, request{"write", "", `{"n":` + strings.Repeat("1", 65) + "}"}, "plain number"},
		{"*", `"range":{"field":"n","min":0}`, request{"write", "", `{"n":1e65}`}, "plain number"},
		{"*", amount, request{"write", "", `{"order":{"n":9007199254740991}}`}, ""},
		{"*", amount, request{"write", "", `{"order":{"n":9007199254740991.1}}`}, "above"},
		{"*", amount, request{"write", "", `{"order":{"n":-1.5}}`}, "below"},
		{"*", amount, request{"write", "", `{"order":{"n":1,"N":1e30}}`}, "plain number"},
		{"*", amount, request{"write", "", `{"order":null}`}, "plain number"},
		{"*", `"count":{"max":0}`, request{"read", "", ""}, ""},
		{"read", `"total":{"max":1}`, request{"read", "ab", "ab"}, "1 bytes"},
		{"*", `"approval":true`, request{"delete", "", missing}, "did not approve"},
	} {
		if got := c.try(t, where(t, c.op, c.where, nil)); (got == "") != (c.refusal == "") || !strings.Contains(got, c.refusal) {
			t.Errorf("%s under %s %s, %.60q: got %q, want %q", c.request.op, c.op, c.where, c.body, got, c.refusal)
		}
		if got := c.try(t, where(t, "*", "", nil)); got != "" {
			t.Errorf("%s without %s: %s", c.request.op, c.where, got)
		}
	}
}

func TestARowThatCannotBeHeldIsRefused(t *testing.T) {
	for row, want := range map[string]string{
		`"resource":"d","op":"*"`:                                                           "normalised",
		`"resource":"/d/","op":"*"`:                                                         "normalised",
		`"resource":"/","op":"rename"`:                                                      "no op",
		`"resource":"/","op":""`:                                                            "no op",
		`"resource":"/","op":"*","where":{"within":["~/d"]}`:                                "normalised",
		`"resource":"/","op":"*","where":{"address":"127.0.0.1"}`:                           "no meaning",
		`"resource":"/","op":"*","where":{"append_only":true}`:                              "no meaning",
		`"resource":"/","op":"read","where":{"schema":{}}`:                                  "no meaning",
		`"resource":"/","op":"delete","where":{"max_bytes":1}`:                              "no meaning",
		`"resource":"/","op":"*","where":{"schema":{"properties":{"n":{"maximun":1}}}}`:     "maximun",
		`"resource":"/","op":"*","where":{"schema":{"$ref":"https://example.com/s.json"}}`:  "schema",
		`"resource":"/","op":"*","where":{"schema":{"$schema":"https://example.com/next"}}`: "schema",
	} {
		if _, err := compile("{"+row+"}", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
	}
}

func TestAnotherRoleHasOnlyWhatItsRowsGrant(t *testing.T) {
	set, err := compile(`{"subject":"bash","resource":"/a/b","op":"read"},{"resource":"/a","op":"*","where":{"never":true}}`, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		subject         string
		op              policy.Op
		resource        string
		admitted, leads bool
	}{
		{"bash", "read", "/a/b/c", true, true}, {"bash", "read", "/a", false, true}, {"bash", "read", "/a/bc", false, false},
		{"bash", "write", "/a/b", false, false}, {"launcher", "read", "/z", false, false},
		{"app", "read", "/a/b", false, false}, {"app", "read", "/ab", true, true}, {"app", "unknown", "/z", false, false},
	} {
		m, err := set.Admit(c.subject, c.op, c.resource)
		err = cmp.Or(m.Decide(t.Context(), new(request).act(func() error { return nil })), err)
		if (err == nil) != c.admitted || set.Leads(c.subject, c.op, c.resource) != c.leads {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestApproval(t *testing.T) {
	r := request{"append", missing, "hello\x1b"}
	var asked []approval.Question
	meanwhile := func() {}
	set := where(t, "*", `"approval":true,"approval_seconds":9,"max_bytes":10,"count":{"max":1}`, func(_ context.Context, q approval.Question) bool {
		asked = append(asked, q)
		meanwhile()
		return len(asked) > 1
	})
	if got := r.try(t, set); !strings.Contains(got, "did not approve") || asked[0].Seconds != 9 || !strings.Contains(asked[0].Detail, `"hello\x1b"`) {
		t.Errorf("a no: %q, %+v", got, asked)
	}
	meanwhile = func() { r.old = "made while the person thought" }
	if got := r.try(t, set); !strings.Contains(got, "more than 10") {
		t.Errorf("a yes to a request that no longer holds: %q", got)
	}
	r.old, meanwhile = missing, func() {}
	if got := r.try(t, set); got != "" {
		t.Errorf("a yes: %q", got)
	}
	if got := r.try(t, set); !strings.Contains(got, "limit") || len(asked) != 3 {
		t.Errorf("past the count: %q, after %d questions", got, len(asked))
	}
}
