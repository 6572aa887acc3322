package program

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindPassesOverWhatIsRefused(t *testing.T) {
	plain, refused, good := t.TempDir(), t.TempDir(), t.TempDir()
	for dir, mode := range map[string]os.FileMode{plain: 0o600, refused: 0o700, good: 0o700} {
		if err := os.WriteFile(filepath.Join(dir, "node"), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(good)
	errRefused := errors.New("refused")
	find := func(dirs ...string) (string, error) {
		return Find("node", strings.Join(dirs, string(filepath.ListSeparator)), func(path string, onPath bool) (string, error) {
			if !onPath || filepath.Dir(path) == refused {
				return "", errRefused
			}
			return path, nil
		})
	}
	if got, err := find(plain, refused, good); got != filepath.Join(good, "node") || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := find(refused, plain, "."); got != "" || !errors.Is(err, errRefused) {
		t.Errorf("with none to accept: %q, %v", got, err)
	}
	if got, err := find(plain, "."); got != "" || err != nil {
		t.Errorf("with none to run: %q, %v", got, err)
	}
}
