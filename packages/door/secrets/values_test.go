package secrets

import (
	"slices"
	"strings"
	"testing"
)

func valuesOf(text string) (values []string) {
	for v := range Values([]byte(text), func() bool { return true }) {
		values = append(values, text[v.Begin:v.End])
	}
	return values
}

func TestValuesLeaveOutWhatSurroundsThem(t *testing.T) {
	const begin, end = "-----BEGIN " + "EC PRIVATE KEY-----", "-----END EC PRIVATE KEY-----"
	long := strings.Repeat("a1B2", 10)
	line := long + "+/x"
	for text, want := range map[string][]string{
		"a ghp_" + long + ", b":                                                    {"ghp_" + long},
		"Authorization: Bearer  " + long + "\n":                                    {long},
		`"SecretAccessKey": "` + long + `"`:                                        {long},
		begin + "\n" + line + "\nAQ==\n" + end + "\nwords after it":                {line, "AQ=="},
		"1000\t" + begin + "\n1001\t" + line + "\n1002\t" + end:                    {line},
		"+" + begin + "\r\n " + line + "\r\n+" + line + "\r\n+" + end:              {line, line},
		`"` + begin + `\n` + line + `\\nAQ==\n` + end + `\n"`:                      {line, "AQ=="},
		begin + "\nsome prose, then " + line + " glpat-a-b-c-d-e-f-g-h-i-j-k":      {line, "glpat-a-b-c-d-e-f-g-h-i-j-k"},
		"PuTTY-User-Key-File-" + "3: ssh-\n" + line + "\nPrivate-MAC: 0f3a\nwords": {line, "Private", "0f3a"},
		"sgit_private_vault_" + `a"b\c:abcd`:                                       {"sgit_private_vault_a", "b", "c:abcd"},
	} {
		if got := valuesOf(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
