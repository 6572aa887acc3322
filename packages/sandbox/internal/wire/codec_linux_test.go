package wire

import (
	"net/netip"
	"reflect"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func TestCodec(t *testing.T) {
	type sample struct {
		Message Message
		Address netip.AddrPort
	}
	want := sample{Address: netip.MustParseAddrPort("[::1]:80"), Message: Message{
		Kind: Exited, Number: -7, Files: map[string][]byte{"a": {0, 255}},
		Spec: &spec.Spec{Args: []string{"", "not \xff UTF-8"}, Terminal: [3]bool{false, true}, Mounts: []spec.Mount{{Path: "/", Rights: spec.Read}}},
	}}
	data := encode(nil, reflect.ValueOf(want))
	for cut := range len(data) + 1 {
		var got sample
		d := decoder{data: data[:cut]}
		d.decode(reflect.ValueOf(&got).Elem())
		if whole := cut == len(data); whole != (d.err == nil) || whole && !reflect.DeepEqual(got, want) {
			t.Fatalf("%d of %d bytes: error %v, got %+v", cut, len(data), d.err, got)
		}
	}
}
