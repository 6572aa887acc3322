// Package sqlite is sharness.db.sqlite: the db door over one SQLite file.
//
// It uses SQLite's own locks and journals, so other programs can have the file open
// at the same time. It never changes the file's journal mode.
package sqlite

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
	dbhost "github.com/sharness-ai/sharness-go/packages/db/host"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	d := dbdoor.Door("sharness.db.sqlite", policy.Live, emits, open)
	d.Confine = confine
	return d
}

// open takes the root for the file or, if that is a folder, keeps db.sqlite there.
func open(setup *door.Setup) (dbdoor.Target, error) {
	file, flags := setup.Root, sqlite3.OPEN_READWRITE
	if file == "" {
		return nil, errors.New("it needs the database's file as its root: --root shop.sqlite")
	} else if info, err := os.Stat(file); err != nil {
		return nil, err
	} else if info.IsDir() {
		file, flags = filepath.Join(file, "db.sqlite"), flags|sqlite3.OPEN_CREATE
	}
	var p *pinned
	uri := URI(file)
	if masked := startup.ReadExtra[dbhost.Config](setup.Extra).Masked; masked != nil {
		var err error
		if p, err = pin(file, masked); err != nil {
			return nil, err
		}
		uri += "?vfs=" + p.name
	}
	conn, err := sqlite3.OpenFlags(uri, flags|sqlite3.OPEN_URI)
	if errors.Is(err, sqlite3.CANTOPEN) { // the file may be one that can only be read
		conn, err = sqlite3.OpenFlags(uri, sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return newEngine(conn, p)
}
