package secrets

import (
	"bytes"
	"strings"
	"testing"
)

func filtered(pieces ...string) string {
	var out bytes.Buffer
	f := NewFilter(&out)
	for _, piece := range pieces {
		_, _ = f.Write([]byte(piece))
	}
	_ = f.Close()
	return out.String()
}

func TestWholeSecretsAreRedacted(t *testing.T) {
	const block = "-----BEGIN " + "EC PRIVATE KEY-----\nMHcCAQEE\nAwEHoUQD\n"
	long := strings.Repeat("a1B2", 600)
	for text, want := range map[string]string{
		"a ghp_" + long + ", b npm_" + long[:36]:          "a [redacted: GitHub token], b [redacted: npm token]",
		"a\n" + block + "-----END EC PRIVATE KEY-----\nb": "a\n[redacted: private key]\nb",
		"a\n" + block: "a\n[redacted: private key]",
		block + strings.Repeat("A\n", maxBlock/2-10) + "\nb":                "[redacted: private key]b",
		"t=eyJ" + long[:20] + ".eyJ" + long + "." + long[:43] + `"`:         `t=[redacted: JSON Web Token]"`,
		"PuTTY-User-Key-File-" + "3: ssh-rsa\nAAAA\nPrivate-MAC: 0f3a\nend": "[redacted: private key]\nend",
	} {
		if got, slow := string(Redact([]byte(text))), filtered(strings.Split(text, "")...); got != slow || got != want {
			t.Errorf("%.40q: got %.80q and, a byte at a time, %.80q; want %q", text, got, slow, want)
		}
	}
}

func TestTheFilterAgreesWithRedactWhereverItIsCut(t *testing.T) {
	for secret, kind := range samples() {
		text := "a task-list\n" + secret + "\nsk-learn " + secret
		want := string(Redact([]byte(text)))
		if !strings.Contains(want, "[redacted: "+kind+"]") || Find([]byte(want)) != "" {
			t.Errorf("%.40q became %q", secret, want)
		}
		for cut := range len(text) {
			if got := filtered(text[:cut], text[cut:]); got != want {
				t.Fatalf("%.40q cut at %d: got %q, want %q", secret, cut, got, want)
			}
		}
	}
}

func TestCleanTextIsNeitherCopiedNorHeldBack(t *testing.T) {
	text := []byte("pip install sk-learn\n-----BEGIN CERTIFICATE-----\nContinue? ")
	if got := Redact(text); &got[0] != &text[0] || len(got) != len(text) {
		t.Errorf("got a copy: %q", got)
	}
	var out bytes.Buffer
	if _, err := NewFilter(&out).Write(text); err != nil || out.String() != string(text) {
		t.Errorf("before Close: %q, %v", out.String(), err)
	}
}
