// Package dbcli is the db door's part of the command line.
package dbcli

import (
	"fmt"

	"github.com/spf13/pflag"

	dbhost "github.com/sharness-ai/sharness-go/packages/db/host"
	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: dbrules.Vocabulary{}, Hook: dbhost.Hook{},
	Summary: "Serve or call the db door: tables under rows", Flags: flags,
	FlagInfo: map[string]frontend.FlagInfo{"db": {Key: "database"}},
	Targets:  map[string]frontend.Target{"sharness.db.postgres": {Variable: dbrules.PostgresVariable}},
}

func flags(set *pflag.FlagSet) func(*frontend.Draft) error {
	typed := set.String("db", "", "read this `DATABASE` through the db door alone: an SQLite file or a postgres:// URL; scratch is an empty one to write")
	return func(d *frontend.Draft) error {
		word, err := blankFor(d, *typed)
		dbrules.DatabaseBlank.Set(&d.Sentence.Keys, word)
		return err
	}
}

// blankFor turns --db into the sentence's word: a file goes by its real path.
func blankFor(files frontend.Files, typed string) (string, error) {
	if typed == "" || dbrules.DatabaseOf(typed).SQLite == "" {
		return typed, nil
	}
	file, mode, err := files.Existing("--db", typed)
	if err == nil && !mode.IsRegular() {
		err = fmt.Errorf("--db: %q is not a file; give an SQLite file, a postgres:// URL or %s", typed, dbrules.DatabaseScratch)
	}
	return file, err
}
