package terminal

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnAlertSplitsNoSequenceOrCharacter(t *testing.T) {
	const alert = pushTitle + setTitle + "a?[2Jb" + endString + popUp + "a?[2Jb" + endString + bell
	for _, unit := range []string{"\x1b[38;5;1m", "\x1b]0;títle\a", "\x1b]8;;x\x1b\\", "\x1b(B", "é", "😀"} {
		for cut := 1; cut < len(unit); cut++ {
			file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
			if err != nil {
				t.Fatal(err)
			}
			s := screen{out: writer(file.Fd())}
			_, _ = s.Write([]byte(unit[:cut]))
			s.alert("a\x1b[2Jb")
			_, _ = s.Write([]byte(unit[cut:]))
			file.Close()
			if got, _ := os.ReadFile(file.Name()); string(got) != alert+unit {
				t.Errorf("%q cut at %d gives %q", unit, cut, got)
			}
		}
	}
}
