package main

import (
	"slices"
	"strings"
	"testing"
)

func TestToolsComeFromTheContract(t *testing.T) {
	names, tools := connect(t, files(t, "")).tools()
	if want := []string{"fs_append", "fs_delete", "fs_list", "fs_mkdir", "fs_read", "fs_write"}; !slices.Equal(names, want) {
		t.Fatalf("the tools are %q, want %q", names, want)
	}
	for name, want := range map[string]string{"fs_mkdir": `"minLength":1`, "fs_write": `"body_base64"`, "fs_list": `"folder"`, "fs_read": `"required":["path"]`} {
		if schema := string(encode(tools[name].InputSchema)); !strings.Contains(schema, want) {
			t.Errorf("the schema of %s lacks %s: %s", name, want, schema)
		}
	}
	if read := tools["fs_read"]; !read.Annotations.ReadOnlyHint || tools["fs_delete"].Annotations.ReadOnlyHint || !strings.Contains(read.Description, "twin") {
		t.Errorf("only GET is read-only, and a twin is said to be one: %+v", read)
	}
}

func TestBodies(t *testing.T) {
	c := connect(t, files(t, ""))
	c.ok("fs_write", `{"path":"a/text","body":"h\u00e9\n"}`, "201")
	c.ok("fs_append", `{"path":"a/text","body_base64":"bW9yZQ=="}`, "201")
	if got := c.ok("fs_read", `{"path":"a/text"}`); !slices.Equal(got, []string{"hé\nmore"}) {
		t.Errorf("read %q", got)
	}
	c.ok("fs_write", `{"path":"raw","body_base64":"AP8B"}`)
	c.ok("fs_read", `{"path":"raw"}`, "AP8B\n", "base64")
	c.ok("fs_mkdir", `{"path":"b/c"}`, "201")
	c.fails("fs_mkdir", `{"path":5}`, "400", "schema")
	c.ok("fs_list", `{}`, "b/c", "a/text")
	c.ok("fs_delete", `{"path":"raw"}`, "204")
	c.fails("fs_read", `{"path":"raw"}`, "failed (404)")
}

func TestRefusalNamesTheRow(t *testing.T) {
	const first, second = `{"path":"ledger","body":"one"}`, `{"path":"ledger","body":"two"}`
	c := connect(t, files(t, `{"resource":"/ledger","op":"*","where":{"append_only":true}}`))
	c.ok("fs_append", first)
	c.fails("fs_write", second, "refused (403)", `row: * /ledger where {"append_only":true}`, "hint: ")
	c.ok("fs_read", `{"path":"ledger"}`, "one")

	c = connect(t, files(t, ""))
	c.ok("fs_append", first)
	c.ok("fs_write", second)
	c.ok("fs_read", `{"path":"ledger"}`, "two")
}

func TestTextStaysText(t *testing.T) {
	c := connect(t, files(t, ""))
	for _, folder := range []string{"a?executable=true", "b#c", "%2e%2e", "d e+f&after=z", "{path}", "é%"} {
		c.ok("fs_write", `{"path":"`+folder+`/x","body":"text"}`)
		if got := c.ok("fs_list", `{"query":{"folder":"`+folder+`"}}`, `"`+folder+`/x"`); strings.Count(got[0], `/x"`) != 1 {
			t.Errorf("the folder %q lists %s", folder, got)
		}
	}
	c.fails("fs_read", `{"path":"b#c/../b#c/x"}`, "row: built-in: stay in the root")
	c.ok("fs_read", `{"path":"b#c/x"}`, "text")
}

func TestWrongArgumentsChangeNothing(t *testing.T) {
	c := connect(t, files(t, ""))
	c.ok("fs_write", `{"path":"a","body":"kept"}`)
	for args, want := range map[string]string{
		`{"path":"a"}`: "either body or body_base64",
		`{"path":"a","body":"","body_base64":""}`:   "either body or body_base64",
		`{"path":"a","body":null}`:                  "must be a string",
		`{"path":"a","body":{}}`:                    "must be a string",
		`{"path":"a","body_base64":"*"}`:            "body_base64",
		`{"path":"a","content":"x"}`:                "must fit",
		`{"body":"x"}`:                              "path is missing",
		`{"path":"a","body":"x","query":{"b":"c"}}`: "unknown",
	} {
		c.fails("fs_write", args, want)
	}
	c.fails("fs_delete", `{"path":"a","body":"x"}`, "no body")
	c.fails("fs_list", `{"path":"a"}`, "no path")
	c.ok("fs_read", `{"path":"a"}`, "kept")
	c.ok("fs_write", `{"path":"a","body":""}`)
	c.ok("fs_read", `{"path":"a"}`, "200 OK, with no body")
}

func TestResultIsBounded(t *testing.T) {
	dir, long := files(t, ""), strings.Repeat("€", 1000)
	whole := connect(t, dir)
	whole.ok("fs_write", `{"path":"a","body":"`+long+`"}`)
	whole.ok("fs_read", `{"path":"a"}`, long)
	if got := connect(t, dir, "--max-result", "1024").ok("fs_read", `{"path":"a"}`, "first 1023 bytes"); got[0] != long[:1023] {
		t.Errorf("read %q", got[0])
	}
}
