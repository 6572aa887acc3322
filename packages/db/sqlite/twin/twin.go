// Package twin is sharness.db.sqlite.twin: the db door over memory.
//
// It starts empty, or as a copy of its root: an SQLite file, or SQL text in a file
// whose name ends in .sql. It changes nothing on the host, and forgets everything
// when it ends.
package twin

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/ncruces/go-sqlite3"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
	"github.com/sharness-ai/sharness-go/packages/db/sqlite"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// capacity is the most that the twin holds. SQLite has 256 MiB in all.
const capacity = 128 << 20

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door { return dbdoor.Door("sharness.db.sqlite.twin", policy.Twin, emits, open) }

func open(setup *door.Setup) (dbdoor.Target, error) {
	conn, err := sqlite3.Open(":memory:")
	if err != nil {
		return nil, err
	}
	if err := seed(conn, setup.Root); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot copy %s: %w", setup.Root, err), conn.Close())
	}
	if err := limit(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return sqlite.Over(conn)
}

func limit(conn *sqlite3.Conn) error {
	stmt, _, err := conn.Prepare("PRAGMA page_size")
	if err != nil {
		return err
	}
	stmt.Step()
	size := max(stmt.ColumnInt(0), 512)
	return errors.Join(stmt.Close(), conn.Exec(fmt.Sprintf("PRAGMA max_page_count = %d", capacity/size)))
}

func seed(conn *sqlite3.Conn, file string) error {
	if file == "" {
		return nil
	}
	info, err := os.Stat(file)
	switch {
	case err != nil || info.IsDir():
		return err
	case info.Size() > capacity:
		return fmt.Errorf("a twin holds %d MiB at most", capacity>>20)
	case strings.HasSuffix(file, ".sql"):
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		conn.Limit(sqlite3.LIMIT_ATTACHED, 0) // so that the text can write no file
		return conn.Exec(strings.TrimPrefix(string(text), "\uFEFF"))
	case isClosedWAL(file): // to read it as one would make a log beside it
		return conn.Restore("main", sqlite.URI(file)+"?immutable=1")
	}
	return conn.Restore("main", sqlite.URI(file)+"?mode=ro&_pragma=busy_timeout(10000)")
}

// isClosedWAL reports whether a database is in WAL mode, with nothing in its log.
func isClosedWAL(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	const readVersion, wal = 19, 2
	var header [readVersion + 1]byte
	_, err = io.ReadFull(f, header[:])
	log, logErr := os.Stat(file + "-wal")
	return err == nil && header[readVersion] == wal && (logErr != nil || log.Size() == 0)
}
