package disk

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// failing is content that breaks off after its first 40,000 bytes.
type failing struct{}

func (failing) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 40_000 {
		return 0, errors.New("broken")
	}
	return len(p), nil
}

func TestAFailedChangeLeavesTheFileAsItWas(t *testing.T) {
	root := t.TempDir()
	target, err := open(root, nil)
	if err := errors.Join(err, os.WriteFile(root+"/f", []byte("old"), 0o600)); err != nil {
		t.Fatal(err)
	}
	content := io.NewSectionReader(failing{}, 0, 1<<20)
	if target.Write("f", content, false) == nil || target.Append("f", content) == nil {
		t.Error("a change succeeded")
	}
	entries, _ := os.ReadDir(root)
	if data, _ := os.ReadFile(root + "/f"); string(data) != "old" || len(entries) != 1 {
		t.Errorf("%d bytes in the file, and %v", len(data), entries)
	}
}

// The named way is for file systems without O_TMPFILE.
func TestBothWaysToDraftAgree(t *testing.T) {
	dir, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	for name, write := range map[string]func(draft) error{"named": draft.writeNamed, "unnamed": draft.writeUnnamed} {
		err := write(draft{dir: dir, name: name, content: []*io.SectionReader{io.NewSectionReader(strings.NewReader("new"), 0, 3)}, mode: 0o662, exact: true})
		if errors.Is(err, errors.ErrUnsupported) {
			testskip.Missing(t, "O_TMPFILE")
		}
		data, _ := dir.ReadFile(name)
		if info, _ := dir.Stat(name); err != nil || string(data) != "new" || info.Mode() != 0o662 {
			t.Errorf("%s: %q, %v, %v", name, data, info, err)
		}
	}
}
