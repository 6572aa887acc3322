package netdoor

import (
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
)

func TestABodyIsSkippedWhateverLengthItClaims(t *testing.T) {
	for _, length := range []int64{-1, 0, 4, math.MaxInt64} {
		body := strings.NewReader("body")
		response := &http.Response{ContentLength: length, Body: io.NopCloser(struct{ io.Reader }{body})} // no WriteTo, like a real body
		if err := skipBody(response); err != nil || body.Len() != 0 {
			t.Errorf("with the length %d, %d bytes are left: %v", length, body.Len(), err)
		}
	}
}
