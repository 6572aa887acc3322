package fsdoor

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func compileRow(text string) (*rows.Set, error) {
	var row policy.Row
	if err := json.Unmarshal([]byte("{"+text+"}"), &row); err != nil {
		panic(err)
	}
	return compileRows([]policy.Row{row}, nil)
}

func TestConditions(t *testing.T) {
	const (
		markers = `"section":{"begin":"<a>","end":"</a>"}`
		marked  = "top\n<a>\nold\n  </a>\r\nend"
		lines   = `"section":{"first_line":2,"last_line":3}`
		missing = "\x00"
	)
	type change struct {
		op        policy.Op
		old, body string
	}
	content := func(text string) *io.SectionReader {
		if text == missing {
			return nil
		}
		return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
	}
	for _, c := range []struct {
		op, where string
		change
		refusal string
	}{
		{"write", `"append_only":true`, change{"write", missing, "x"}, ""},
		{"write", `"append_only":true`, change{"write", "", "x"}, "append only"},
		{"write", `"append_only":true`, change{"delete", "x", missing}, "append only"},
		{"*", `"after":"/there"`, change{"mkdir", missing, missing}, ""},
		{"read", `"after":"/gone"`, change{"read", "", ""}, "must exist first"},
		{"*", markers, change{"write", marked, "top\n<a>\nnew\nnew\n  </a>\r\nend"}, ""},
		{"*", markers, change{"write", marked, "top\n<a>\n  </a>\r\nend"}, ""},
		{"*", markers, change{"write", marked, "TOP\n<a>\nold\n  </a>\r\nend"}, "outside"},
		{"*", markers, change{"write", marked, "top\n<a>\n</a>\nmine\n<a>\n  </a>\r\nend"}, "outside"},
		{"*", markers, change{"write", marked, "top\n<a>\nx  </a>\r\nend"}, "outside"},
		{"*", markers, change{"append", marked, "!"}, "outside"},
		{"*", markers, change{"write", "</a>\n<a>\n", "</a>\n<a>\n"}, "exactly one"},
		{"*", markers, change{"write", missing, marked}, "existing"},
		{"*", markers, change{"delete", marked, missing}, "existing"},
		{"*", lines, change{"write", "1\n2\n3\n4\n", "1\nb\nc\n4\n"}, ""},
		{"*", lines, change{"write", "1\n2\n3\n4\n", "1\nb\n4\n"}, "outside"},
		{"*", lines, change{"write", "1\n2\n3\n4\n", "1\na\nb\nc\n4\n"}, "outside"},
		{"*", lines, change{"write", "1\n2\n3\n4\n", "0\n2\n3\n4\n"}, "outside"},
	} {
		set, err := compileRow(`"resource":"/d","op":"` + c.op + `","where":{` + c.where + `}`)
		if err != nil {
			t.Fatal(err)
		}
		m, _ := set.Admit(policy.RoleApp, c.change.op, "/d/f")
		facts, done := rows.Facts{Old: content(c.old), Body: content(c.body), Exists: func(p string) (bool, error) { return p == "/there", nil }}, false
		err = m.Decide(t.Context(), rows.Act{
			Lock: new(sync.Mutex), Inspect: func() (rows.Facts, error) { return facts, nil }, Do: func() error { done = true; return nil },
		})
		v, _ := errors.AsType[door.Verdict](err)
		if done != (c.refusal == "") || !strings.Contains(v.Reason, c.refusal) || !done && (v.Status != 403 || !strings.Contains(v.Row, " /d where")) {
			t.Errorf("%s under %s %s, %q: got %#v, want %q", c.change.op, c.op, c.where, c.body, err, c.refusal)
		}
	}
}

func TestAConditionThatCannotBeHeldIsRefused(t *testing.T) {
	for row, want := range map[string]string{
		`"resource":"/","op":"*","where":{"after":"./d"}`:                      "normalised",
		`"resource":"/","op":"append","where":{"append_only":true}`:            "no meaning",
		`"resource":"/","op":"*","where":{"section":{"begin":"x","end":" x"}}`: "differ",
	} {
		if _, err := compileRow(row); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", row, err, want)
		}
	}
}
