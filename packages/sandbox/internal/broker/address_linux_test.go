package broker

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func inet(family int, text string) address {
	return internetAddress(family, netip.MustParseAddrPort(text))
}

func TestInternetAddresses(t *testing.T) {
	v4, v6 := inet(unix.AF_INET, "127.1.2.3:443"), inet(unix.AF_INET6, "[::1]:80")
	for name, c := range map[string]struct {
		address address
		want    string // "" for a refusal
	}{
		"IPv4":                   {v4, "127.1.2.3:443"},
		"IPv6":                   {v6, "[::1]:80"},
		"IPv4 mapped into IPv6":  {inet(unix.AF_INET6, "127.1.2.3:443"), "127.1.2.3:443"},
		"IPv6 without its scope": {v6[:24], "[::1]:80"},
		"IPv4 cut short":         {v4[:15], ""},
		"IPv6 cut short":         {v6[:23], ""},
		"another family":         {unixAddress("/a/path/that/is/as/long/as/either"), ""},
	} {
		got, err := c.address.internet()
		if c.want == "" && !errors.Is(err, unix.EAFNOSUPPORT) || c.want != "" && got.String() != c.want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestUnixNames(t *testing.T) {
	for text, want := range map[string]struct {
		name     string
		abstract bool
		err      error
	}{
		"":                       {"", true, nil},
		"/run/a":                 {"/run/a", false, nil},
		"/run/a\x00/../b":        {"/run/a", false, nil},
		"\x00a\x00b":             {"a\x00b", true, nil},
		strings.Repeat("a", 108): {strings.Repeat("a", 108), false, nil},
		strings.Repeat("a", 109): {"", false, unix.EINVAL},
	} {
		name, abstract, err := unixAddress(text).unixName()
		if name != want.name || abstract != want.abstract || !errors.Is(err, want.err) {
			t.Errorf("%q: got %q, %v, %v", text, name, abstract, err)
		}
	}
}

// The broker checks what it decodes, and then gives the kernel the same bytes. So the
// two must agree, which is compared here through the kernel's own structs.
func FuzzAddress(f *testing.F) {
	for _, seed := range []address{
		inet(unix.AF_INET, "127.0.0.1:53"), inet(unix.AF_INET6, "[::1]:443"), inet(unix.AF_INET6, "127.0.0.1:1")[:24],
		unixAddress(""), unixAddress("/run/a\x00b"), unixAddress("\x00abstract"), unixAddress("\x00" + strings.Repeat("n", 107)), {0, 0},
	} {
		f.Add([]byte(seed))
	}
	b := New(&spec.Spec{}, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < 2 || len(data) > maxAddress { // readAddress refuses these
			return
		}
		var storage [maxAddress / 8]uint64
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&storage)), maxAddress), data)
		checkInternet(t, data, unsafe.Pointer(&storage))
		checkUnix(t, b, data, (*unix.RawSockaddrUnix)(unsafe.Pointer(&storage)))
	})
}

func checkInternet(t *testing.T, a address, storage unsafe.Pointer) {
	v4, v6 := (*unix.RawSockaddrInet4)(storage), (*unix.RawSockaddrInet6)(storage)
	port := binary.BigEndian.Uint16(binary.NativeEndian.AppendUint16(nil, v4.Port))
	var want netip.AddrPort
	if v4.Family == unix.AF_INET && len(a) >= unix.SizeofSockaddrInet4 {
		want = netip.AddrPortFrom(netip.AddrFrom4(v4.Addr), port)
	} else if v6.Family == unix.AF_INET6 && len(a) >= int(unsafe.Offsetof(v6.Scope_id)) {
		want = netip.AddrPortFrom(netip.AddrFrom16(v6.Addr).Unmap(), port)
	}
	got, err := a.internet()
	if got != want || (err == nil) != want.IsValid() {
		t.Fatalf("got %v, %v, want %v", got, err, want)
	}
	if again, _ := internetAddress(a.family(), got).internet(); err == nil && again != got {
		t.Fatalf("%v is written as %v", got, again)
	}
}

func checkUnix(t *testing.T, b *Broker, a address, raw *unix.RawSockaddrUnix) {
	name, abstract, err := a.unixName()
	if valid := raw.Family == unix.AF_UNIX && len(a) <= unix.SizeofSockaddrUnix; valid != (err == nil) {
		t.Fatalf("valid is %v, and the error %v", valid, err)
	} else if !valid {
		return
	}
	path := unsafe.Slice((*byte)(unsafe.Pointer(&raw.Path)), len(raw.Path))
	if abstract != (path[0] == 0) || !abstract && name != unix.ByteSliceToString(path) {
		t.Fatalf("got %q, abstract %v, for %q", name, abstract, path)
	}
	moved, isAbstract, err := b.privateAbstract(name).unixName()
	if err != nil || !isAbstract || !strings.HasPrefix(moved, b.abstract) {
		t.Fatalf("%q becomes %q, outside the sandbox's own names: %v", name, moved, err)
	}
}
