package startup

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

type toy struct {
	Size int `json:"size,omitzero"`
}

func TestAVocabularysKeysLieBesideTheOthers(t *testing.T) {
	for size, end := range map[int]string{0: `"rows":[]}}`, 3: `"rows":[]},"size":3}`} {
		extra, _ := NewExtra(toy{size})
		line, err := encodeLine(Config{Extra: extra})
		if err != nil || !strings.HasSuffix(string(line), end+"\n") {
			t.Fatalf("got %s, %v", line, err)
		}
		var got Config
		if err := json.Unmarshal(line, &got, json.RejectUnknownMembers(true)); err != nil || CheckExtra[toy](got.Extra) != nil || ReadExtra[toy](got.Extra).Size != size {
			t.Errorf("%s comes back as %s, %v", line, got.Extra, err)
		}
	}
}

func TestAnUnknownKeyIsRefused(t *testing.T) {
	for _, extra := range []string{`{"colour":1}`, `{"size":"large"}`} {
		if CheckExtra[toy](Extra(extra)) == nil || CheckExtra[struct{}](Extra(extra)) == nil {
			t.Errorf("%s is taken", extra)
		}
	}
}
