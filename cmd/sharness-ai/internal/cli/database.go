package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/say"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// databaseWord turns --db into the sentence's word: a file goes by its real path.
func databaseWord(paths hostpath.Resolver, typed string) (string, error) {
	if typed == "" || policy.DatabaseOf(typed).SQLite == "" {
		return typed, nil
	}
	file, err := paths.Resolve(absolute(paths, typed))
	if err != nil {
		return "", pathError("--db", typed, err)
	} else if !file.Mode.IsRegular() {
		return "", fmt.Errorf("--db: %q is not a file; give an SQLite file, a postgres:// URL or %s", typed, policy.DatabaseScratch)
	}
	return file.Real, nil
}

// withoutDatabase drops the rows that only put a database behind its door, which
// [databaseLine] stands for.
func withoutDatabase(c chain.Chain, rows []chain.Row) []chain.Row {
	door, _ := doorOf(c, "db")
	file := policy.QuotePattern(door.Root)
	return slices.DeleteFunc(slices.Clone(rows), func(row chain.Row) bool {
		masks := door.Root != "" && row.Op == policy.OpHide && (row.Resource == file || slices.Contains(policy.SQLiteCompanions(file), row.Resource))
		return masks || policy.Within(row.Subject, "db")
	})
}

// databaseLine says what is behind the db door, and what the app may do with it.
func databaseLine(w io.Writer, c chain.Chain) {
	door, ok := doorOf(c, "db")
	if !ok {
		return
	}
	source, acts := door.Root, []string{}
	for _, row := range door.Rows {
		switch {
		case row.Op == policy.OpPostgres:
			source = row.Resource
		case row.Where == nil && row.Resource == "/":
			acts = append(acts, string(row.Op)+" any table")
		default:
			acts = append(acts, row.String())
		}
	}
	if door.Mode == policy.Twin {
		source = strings.TrimSuffix("a database in memory, copied from "+source, ", copied from ")
	}
	say.Line(w, "the db door serves %s: %s", source, say.List(acts, mostListed))
}
