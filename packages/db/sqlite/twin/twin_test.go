package twin

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
)

func TestMain(m *testing.M) { doortest.Main(m, Door()) }

func TestVectors(t *testing.T) { doortest.ConformTarget(t, Door()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheSeedIsCopiedAndUntouched(t *testing.T) {
	const schema = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('seeded');"
	vectors, err := os.ReadFile("vectors/twin.json")
	must(t, err)
	for _, kind := range []string{"text", "journal", "closed WAL", "open WAL"} {
		t.Run(kind, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "seed #1?.db")
			if kind == "text" {
				file += ".sql"
				must(t, os.WriteFile(file, []byte("\uFEFF"+schema), 0o600))
			} else {
				conn, err := sqlite3.OpenFlags(file, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
				must(t, err)
				defer conn.Close()
				if strings.HasSuffix(kind, "WAL") {
					must(t, conn.Exec("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL"))
				}
				must(t, conn.Exec(schema))
				if kind != "open WAL" {
					must(t, conn.Close())
				}
			}
			before, _ := os.ReadFile(file)
			beside, _ := os.ReadDir(filepath.Dir(file))
			doortest.Conform(t, Door(), file, vectors)
			after, _ := os.ReadFile(file)
			if now, _ := os.ReadDir(filepath.Dir(file)); !bytes.Equal(before, after) || len(now) != len(beside) {
				t.Errorf("the seed or its folder changed: %v", now)
			}
		})
	}
}

func TestASeedThatIsNoDatabaseIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(file, bytes.Repeat([]byte("text "), 200), 0o600))
	if _, err := doortest.Try(t, Door(), doortest.Options{Root: file}); err == nil || !strings.Contains(err.Error(), "not a database") {
		t.Error(err)
	}
}
