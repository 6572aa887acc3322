package golden

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestStoredFormatsOpen(t *testing.T) {
	samples, _ := filepath.Glob("testdata/stored/*.tar.gz") // the pattern is well formed
	for _, sample := range samples {
		name := strings.TrimSuffix(filepath.Base(sample), ".tar.gz")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Need(t, "curl")
			rig.Need(t, "git")
			w := rig.New(t)
			w.Host = rig.ThisHost // the bare mode adds notes of its own
			w.Write("~/sample.tar.gz", read(t, sample))
			// The state folder knows workspaces and files by their paths, so the home is where it was made.
			w = w.WithTmp(w.Mkdir("~/tmp")).With("HOME=/tmp/sample", "TZ=UTC")
			unpack := "mkdir ~; tar -C ~ -xpzf " + w.Path("~/sample.tar.gz") + "; cd ~/work\n"
			got := transcript(t, w, unpack+read(t, "testdata/stored/open-"+name+".sh"))
			compare(t, "testdata/want/stored-"+name+".txt", digest(got))
		})
	}
}
