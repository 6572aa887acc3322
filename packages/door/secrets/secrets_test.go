package secrets

import (
	"regexp/syntax"
	"strings"
	"testing"
)

// samples has a secret for each pattern, cut so that this file holds none.
func samples() map[string]string {
	x := func(n int) string { return strings.Repeat("a1B2", n)[:n] }
	const begin = "-----BEGIN "
	return map[string]string{
		begin + "RSA PRIVATE KEY-----":                      "private key",
		`"` + begin + `PRIVATE KEY-----\nMIIE`:              "private key",
		"k=" + begin + "PGP PRIVATE KEY BLOCK-----\r\n\nxs": "private key",
		"AGE-SECRET-KEY-1" + strings.Repeat("Q", 58):        "private key",
		"PuTTY-User-Key-File-" + "3: ssh-ed25519":           "private key",
		"sgit_private_vault_" + "p!x:abcd1234":              "vault key",
		"sk-" + x(48):                                       "API key",
		`"a\n` + "sk-proj-" + x(40):                         "API key",
		"xsk-ant-api03-" + x(40):                            "API key",
		"sk_live_" + x(24):                                  "Stripe key",
		"ghp_" + x(36):                                      "GitHub token",
		"github_pat_" + x(22) + "_" + x(59):                 "GitHub token",
		"glpat-" + x(20):                                    "GitLab token",
		"npm_" + x(36):                                      "npm token",
		"pypi-AgE" + x(80):                                  "PyPI token",
		"hf_" + x(34):                                       "Hugging Face token",
		"xoxb-" + "123456789-" + x(24):                      "Slack token",
		"AKIA" + strings.Repeat("A2", 8):                    "AWS key",
		"aws_secret_access_key = " + x(40):                  "AWS key",
		"?key%3DAIza" + x(35):                               "Google key",
		"ya29." + x(60):                                     "Google key",
		"AccountKey=" + x(86) + "==":                        "Azure key",
		"eyJ" + x(600) + ".eyJ" + x(30) + "." + x(43):       "JSON Web Token",
		"Authorization: Bearer " + x(20):                    "bearer token",
	}
}

func TestEverySecretIsFoundWhereverItIsCut(t *testing.T) {
	filler := strings.Repeat("plain text\n", 200)
	for secret, kind := range samples() {
		if got := Find([]byte(secret)); got != kind || Mask(secret) != "[withheld: "+kind+"]" {
			t.Errorf("%.40q: got %q, want %q", secret, got, kind)
		}
		for cut := range len(secret) {
			before, after := []byte(filler+secret[:cut]), []byte(secret[cut:]+"\n"+filler)
			var s Scanner
			if s.Scan(before) == "" && (s.Scan(after) != kind || FindJoined(before[len(before)-Window:], after[:Window]) != kind) {
				t.Fatalf("%.40q was missed when cut at %d", secret, cut)
			}
		}
		var s Scanner
		found := false
		for _, b := range []byte(filler + secret) {
			found = s.Scan([]byte{b}) == kind || found
		}
		if !found {
			t.Errorf("%.40q was missed a byte at a time", secret)
		}
	}
}

func TestOrdinaryTextPasses(t *testing.T) {
	for _, text := range []string{
		"-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE", "-----BEGIN CERTIFICATE-----\nMIIB",
		"A key file starts with `-----BEGIN " + "PRIVATE KEY-----` and a line break.",
		"vault keys look like sgit_private_vault_... and API keys like sk-...",
		"the task-0123456789abcdef0123456789abcdef is done", "pip install sk-learn-is-not-the-package-name",
		"Authorization: Bearer $TOKEN", "Bearer <your token here>", "the bearer responsibilities are listed",
		"npm_config_registry and npm_package_dependencies_left_pad_version", "EURASIAN0123456789ABCDEF", "ASIAPACIFICREGIONALOFFICE",
		"commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904, id 123e4567-e89b-12d3-a456-426614174000",
	} {
		if kind := Find([]byte(text)); kind != "" || Mask(text) != text {
			t.Errorf("%q was taken for a %s", text, kind)
		}
	}
}

func TestTheEdgeOfTheWindowIsNoWordBoundary(t *testing.T) {
	var s Scanner
	for _, b := range []byte("task-" + strings.Repeat("a1", Window)) {
		if kind := s.Scan([]byte{b}); kind != "" {
			t.Fatalf("found a %s", kind)
		}
	}
}

func TestASecretThatWasAlreadyThereIsNotJoined(t *testing.T) {
	if kind := FindJoined([]byte("ghp_"+strings.Repeat("x", 36)), []byte("more")); kind != "" {
		t.Errorf("found a %s", kind)
	}
}

// span returns the least and the most bytes that an expression matches.
func span(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpLiteral:
		return len(re.Rune), len(re.Rune)
	case syntax.OpCharClass:
		return 1, 1
	case syntax.OpStar, syntax.OpPlus:
		return 0, Window
	case syntax.OpAlternate:
		least = Window
	}
	for _, sub := range re.Sub {
		switch l, m := span(sub); re.Op {
		case syntax.OpAlternate:
			least, most = min(least, l), max(most, m)
		case syntax.OpQuest:
			most = m
		case syntax.OpRepeat:
			least, most = l*re.Min, m*re.Max
			if re.Max < 0 {
				most = Window
			}
		default:
			least, most = least+l, most+m
		}
	}
	return least, most
}

func TestEveryPatternFitsTheWindowAndHasASample(t *testing.T) {
	for _, p := range patterns() {
		re, err := syntax.Parse(p.Rest, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		least, most := span(re)
		sampled := false
		for _, start := range p.Starts {
			if len(start)+least < shortest || len(start)+most >= Window {
				t.Errorf("%s matches %d to %d bytes after %q", p.Kind, least, most, start)
			}
			for secret := range samples() {
				_, rest, ok := strings.Cut(secret, start)
				sampled = sampled || ok && p.matches([]byte(rest))
			}
		}
		if !sampled {
			t.Errorf("%s %v has no sample", p.Kind, p.Starts)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	text := []byte(strings.Repeat("The quick brown fox asks for a task, and gets 42 of them.\n", 560))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Find(text)
	}
}
