package policy_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestHowAFileWasSavedChangesNeitherHashNorLines(t *testing.T) {
	want := mustParse(t, "v0.json", testdata(t, "v0.json")).Hash()
	for how, save := range map[string]func(string) string{
		"plain":    func(s string) string { return s },
		"BOM":      func(s string) string { return "\ufeff" + s },
		"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16LE": func(s string) string { return inUTF16(binary.LittleEndian, strings.ReplaceAll(s, "\n", "\r\n")) },
		"UTF-16BE": func(s string) string { return inUTF16(binary.BigEndian, s) },
	} {
		for _, file := range []string{"v0.json", "v0.yaml"} {
			t.Run(how+" "+file, func(t *testing.T) {
				text := testdata(t, file)
				for _, name := range []string{file, strings.ToUpper(file), "no-extension"} {
					if got := mustParse(t, name, save(text)).Hash(); got != want {
						t.Errorf("as %s the hash is %s, want %s", name, got, want)
					}
					wantRefusal(t, parseError(name, save(strings.Replace(text, "/var/log", "log", 1))), name+":10: files.write[1]")
				}
			})
		}
	}
}

func TestBrokenEncodingsAreNotRepaired(t *testing.T) {
	const text = `{"pbp":1,"id":"😀"}`
	wide := inUTF16(binary.BigEndian, text)
	if id := mustParse(t, "p.json", wide).ID(); id != "😀" {
		t.Errorf("the id is %q", id)
	}
	mustParse(t, "p.json", inUTF16(binary.BigEndian, `{"pbp":1,"id":"`+"\ufffd"+`"}`))
	for _, name := range []string{"p.json", "p.yaml"} {
		for _, broken := range []string{
			strings.Replace(text, "😀", "\xff", 1),
			"\ufeff" + strings.Replace(text, "😀", "\xff", 1),
			strings.Replace(wide, "\xde\x00", "\x00a", 1),
			wide + "\x00",
		} {
			wantRefusal(t, parseError(name, broken), "invalid")
		}
	}
}

func TestYAMLStandsForJSON(t *testing.T) {
	for yaml, json := range map[string]string{
		"notes: |\n  a\n  b\n":                   `"notes":"a\nb\n"`,
		"notes: no":                              `"notes":"no"`,
		"notes: 2026-01-02":                      `"notes":"2026-01-02"`,
		"notes: '64.0'":                          `"notes":"64.0"`,
		"notes: !!str 1":                         `"notes":"1"`,
		"process: {no_new_privs: True}":          `"process":{"no_new_privs":true}`,
		"files: {read: &both [/a], exec: *both}": `"files":{"read":["/a"],"exec":["/a"]}`,
		"network: none\n---\n":                   `"network":"none"`,
	} {
		got, want := mustParse(t, "p.yaml", "pbp: 1\nid: a\n"+yaml), mustParse(t, "p.json", `{"pbp":1,"id":"a",`+json+`}`)
		if got.Hash() != want.Hash() {
			t.Errorf("%q stands for %s", yaml, got.Canonical())
		}
	}
}

func TestYAMLRefusals(t *testing.T) {
	bomb := "x0: &x0 [a, a, a, a, a, a, a, a]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("x%d: &x%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*x%d,", i), 8))
	}
	wantRefusal(t, parseError("p.yaml", "# nothing\n"), "is empty")
	wantRefusal(t, parseError("p.yaml", "- a\n"), "must be an object")
	refusesEdits(t, "v0.yaml", []edit{
		{"exec:", "exe:", `v0.yaml:11: files.exe: unknown key "exe"; the nearest valid key is "exec"`},
		{"layer:", "id:", "v0.yaml:4: id: this key is repeated"},
		{"64", "64.0", "v0.yaml:16: process.max_memory_mb: 64.0 has a fraction"},
		{"64", "0x40", "as a plain decimal integer"},
		{"64", "0100", "as a plain decimal integer"},
		{"64", "1_000", "as a plain decimal integer"},
		{"64", ".inf", "as a plain decimal integer"},
		{"64", "9007199254740992", "beyond 2^53-1"},
		{"64", "", "max_memory_mb: has no value"},
		{"/var/log", "~", `write the home folder as "~" in quotes`},
		{"true", "yes", "must be true or false"},
		{"true", "!!bool yes", `"yes" is neither true nor false`},
		{"hello", "!!binary aGk=", `the YAML tag "!!binary"`},
		{"[/usr/bin]", "!except [/usr/bin]", `the YAML tag "!except"`},
		{"<a> & b", `\ud800`, "invalid YAML"},
		{"layer:", "1:", "a key must be plain text"},
		{"layer: 'app'", "<<: {layer: app}", "a key must be plain text"},
		{"  exec", "\texec", "invalid YAML"},
		{"network:", "---\nnetwork:", "v0.yaml:12: a second YAML document"},
		{"[/usr/bin]", "&self [*self]", "levels deep"},
		{"network:", bomb + "network:", "larger than 1 MiB"},
	})
}
