package redact

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func token(n, size int) []byte { return fmt.Appendf(nil, "ghp_%s%02d", strings.Repeat("0", size-6), n) }

func TestTheOldestValueGivesWay(t *testing.T) {
	const size = 1<<20 - overhead
	table := NewTable([]byte("key"))
	var standIns [][]byte
	for n := range maxKept>>20 + 1 {
		text, err := table.Redactor().Redact(token(n, size))
		standIns = append(standIns, text)
		if err != nil {
			t.Fatal(err)
		}
	}
	_, oldest := table.Restore(standIns[0], size)
	if next, err := table.Restore(standIns[1], size); oldest == nil || err != nil || !bytes.Equal(next, token(1, size)) {
		t.Errorf("the oldest: %v; the next: %v", oldest, err)
	}
	if _, err := table.Restore(standIns[1], size-1); err == nil {
		t.Error("a text grew past its limit")
	}
}

func TestARequestsSecretsAreBounded(t *testing.T) {
	for size, want := range map[int]error{maxRedacted - overhead: nil, maxRedacted - overhead + 1: errTooMany} {
		if _, err := NewTable([]byte("key")).Redactor().Redact(token(1, size)); !errors.Is(err, want) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestEachSecretCountsOnce(t *testing.T) {
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("a", 64) + "\n" + strings.Repeat("b", 64) + "\n-----END PRIVATE KEY-----\n"
	table, text := NewTable([]byte("key")), fmt.Appendf(nil, "%s %s %[1]s", token(1, 40), key)
	for _, want := range []int{2, 0} {
		r := table.Redactor()
		if _, err := r.Redact(text); err != nil || r.New != want {
			t.Errorf("counted %d, want %d: %v", r.New, want, err)
		}
	}
}

// Providers keep stand-ins, so a release must make the same ones as the last.
func TestAStandInIsItsValuesHMAC(t *testing.T) {
	const want = "SHARNESS_SECRET_568f5eabd6a75221a82a3d21"
	if got, _ := NewTable([]byte("key")).Redactor().Redact(token(1, 40)); string(got) != want {
		t.Errorf("got %s", got)
	}
}

// Sample tokens often end alike, and text that nearly has a known value could be compared with it for hours.
func TestTheSearchForKnownValuesIsBounded(t *testing.T) {
	r := NewTable([]byte("key")).Redactor()
	var labelled, bare []byte
	for n := range 5000 {
		labelled, bare = fmt.Appendf(labelled, "Bearer %032d.signature\n", n), fmt.Appendf(bare, "%032d.signature\n", n)
	}
	for _, text := range [][]byte{labelled, bare} {
		if got, err := r.Redact(text); err != nil || bytes.Count(got, []byte(prefix)) != 5000 {
			t.Fatalf("%d stand-ins, %v", bytes.Count(got, []byte(prefix)), err)
		}
	}
	half := strings.Repeat("a", 1<<16)
	if _, err := r.Redact([]byte("Bearer " + half + "b" + half + " " + strings.Repeat(half, 4))); !errors.Is(err, errTooAlike) {
		t.Errorf("got %v", err)
	}
}

const keyHeader = "-----BEGIN " + "PRIVATE KEY-----\n"

func TestThePlacesThatBeginLikeASecretAreBounded(t *testing.T) {
	for _, start := range []string{keyHeader, "sk- "} {
		r := NewTable([]byte("key")).Redactor()
		if _, err := r.Redact([]byte(strings.Repeat(start, 1<<17))); err != nil {
			t.Errorf("%q: %v", start, err)
		}
		if _, err := r.Redact([]byte(start)); err == nil {
			t.Errorf("%q: one more passed", start)
		}
	}
}

func BenchmarkTextThatBeginsLikeSecrets(b *testing.B) {
	for _, start := range []string{keyHeader, "PuTTY-User-Key-File-" + "3: ssh-\n", "eyJ-"} {
		text := bytes.Repeat([]byte(start), 64<<20/len(start))
		b.Run(start[:3], func(b *testing.B) {
			for b.Loop() {
				_, _ = NewTable([]byte("key")).Redactor().Redact(text)
			}
		})
	}
}
