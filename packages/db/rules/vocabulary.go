// Package dbrules is the db door's part of the policy language: the key "database",
// the rows that it becomes, and how layers narrow those. It is pure.
package dbrules

import (
	"embed"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

//go:embed *.json
var data embed.FS

// Name is the vocabulary's.
const Name = "db"

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition implements [vocabulary.Vocabulary].
func (Vocabulary) Definition() *policy.Definition { return &definition }

var _ interface {
	narrow.Narrower
	vocabulary.Filler
	vocabulary.Confiner
	vocabulary.Describer
	vocabulary.Translator
} = Vocabulary{}

// The door's keys.
var (
	DatabaseKey = policy.Field[*Database]{Place: policy.InGrants, Name: "database", Whole: 1, Check: checkDatabase}
	// DatabaseBlank is a word for [DatabaseOf].
	DatabaseBlank = policy.Field[string]{Place: policy.InBlanks, Name: "database", Fills: DatabaseKey.Name, Check: checkBlank}
)

var tableConditions = []string{"columns", "hide", "records", "once_per"}

var definition = policy.Definition{
	Name: Name, Data: data, Keys: []policy.Key{DatabaseKey.Key(), DatabaseBlank.Key()},
	PrivateRoot: true, PrivateSites: true, OwnConditions: tableConditions,
	CheckDoor: checkDoor, CheckConditions: checkConditions, CheckProfile: checkProfile, CheckNew: checkApprovals,
	SavedWarning: "has a table whose approval does not cover select; to be asked about reading, list the table again for select alone, and save the chain again",
}

// Conditions implements [vocabulary.Vocabulary]. [CheckTableRow] says which go with each op.
func (Vocabulary) Conditions(op policy.Op) []string {
	if op == OpPostgres {
		return []string{"secret"}
	}
	return append([]string{"never", "within", "range", "count", "total", "approval", "approval_seconds"}, tableConditions...)
}

func checkDoor(c *policy.Checker, at string, d *policy.Door) {
	for i, row := range d.Rows {
		if at := policy.Index(at+"/rows", i); row.Op == OpPostgres {
			_, err := ParsePostgres(row.Resource)
			c.Add(at+"/resource", err)
		} else {
			c.Add(at, CheckTableRow(row))
		}
	}
}

// Confine implements [vocabulary.Confiner].
func (Vocabulary) Confine(d policy.Door) (mounts []policy.Mount) {
	var readable []string
	switch {
	case d.Root == "" && d.Mode == policy.Live: // the roots that a server's certificate is checked against
		readable = []string{"/etc/ssl", "/etc/pki", "/etc/ca-certificates", "/usr/share/ca-certificates"}
	case d.Root == "":
	case d.Mode == policy.Live: // even a reader takes locks, and makes a log's files if it is the first
		return []policy.Mount{{Kind: policy.MountBind, Path: d.Root, Access: []policy.Access{policy.AccessRead, policy.AccessReplace}}}
	default:
		readable = SideFiles(d.Root)
	}
	for _, path := range readable {
		mounts = append(mounts, policy.Mount{Kind: policy.MountBind, Path: path, Access: []policy.Access{policy.AccessRead}})
	}
	return mounts
}
