package page

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(&b[0])) }

func hold(t *testing.T, text string, trySecret bool) *Page {
	t.Helper()
	value := []byte(text)
	p, err := create(value, trySecret)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Free)
	if string(p.Bytes()) != text || bytes.Count(value, []byte{0}) != len(text) {
		t.Fatal("the value was not moved to the page")
	}
	return p
}

// A secret page cannot be swapped out in any case, and need not say that it is locked.
func TestEitherPageIsLeftOutOfSwapAndDumps(t *testing.T) {
	for _, trySecret := range []bool{true, false} {
		p := hold(t, strings.Repeat("v", os.Getpagesize()+1), trySecret)
		maps, _ := os.ReadFile("/proc/self/smaps")
		_, entry, _ := strings.Cut(string(maps), fmt.Sprintf("\n%x-", address(p.mapping)))
		_, flags, _ := strings.Cut(entry, "VmFlags:")
		flags, _, _ = strings.Cut(flags, "\n")
		if !p.IsSecret() && !strings.Contains(flags, " lo") || !strings.Contains(flags, " dd") {
			t.Errorf("memfd_secret %v: the mapping's flags are %q", p.IsSecret(), flags)
		}
	}
}

func TestSecretPageIsHiddenFromTheKernelsOwnView(t *testing.T) {
	secret, plain := hold(t, "value", true), hold(t, "value", false)
	if !secret.IsSecret() {
		testskip.Missing(t, "memfd_secret")
	}
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		t.Fatal(err)
	}
	defer memory.Close()
	got := make([]byte, 5)
	if _, err := memory.ReadAt(got, int64(address(plain.mapping))); err != nil || string(got) != "value" {
		t.Fatalf("a locked page reads as %q, %v", got, err)
	}
	if _, err := memory.ReadAt(got, int64(address(secret.mapping))); err == nil {
		t.Error("a secret page can be read through /proc")
	}
}
