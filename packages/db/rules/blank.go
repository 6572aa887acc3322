package dbrules

import (
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func checkBlank(c *policy.Checker, at, word string) { c.Add(at, DatabaseOf(word).checkSource()) }

func checkProfile(c *policy.Checker, at string, p *policy.Profile) {
	c.Require(DatabaseKey.Get(p.Grants.Keys) == nil || !p.Takes(DatabaseBlank.Name), at+"/grants/database", "would be replaced by the blank database; keep one of the two")
}

// Fill implements [vocabulary.Filler].
func (Vocabulary) Fill(f *vocabulary.Filling) error {
	if word := DatabaseBlank.Get(f.Role.Blanks.Keys); word != "" {
		DatabaseKey.Set(&f.Grants.Keys, DatabaseOf(word))
	}
	return nil
}

// Meaning implements [vocabulary.Filler].
func (Vocabulary) Meaning(_ *policy.Profile, blank string) string {
	if blank == DatabaseBlank.Name {
		return "read through the db door, and in no other way"
	}
	return ""
}

// DatabaseScratch, as a sentence's database, is an empty one in memory.
const DatabaseScratch = "scratch"

// DatabaseOf returns what the word of a sentence stands for: a file or a server's
// URL to read, or a scratch database to do anything with.
func DatabaseOf(word string) *Database {
	d := &Database{Tables: []Table{{Name: "*"}}}
	switch {
	case word == DatabaseScratch:
		d.Twin, d.Tables[0].Allow = true, TableOps()
	case strings.Contains(word, "://"):
		d.Postgres, d.Secret = word, "PGPASSWORD"
	default:
		d.SQLite = word
	}
	return d
}
