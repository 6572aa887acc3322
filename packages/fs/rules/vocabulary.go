// Package fsrules is the fs door's part of the policy language: guarded paths and
// buckets, the rows that they become, and how layers narrow those. It is pure.
package fsrules

import (
	"embed"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

//go:embed *.json
var data embed.FS

// Name is the vocabulary's.
const Name = "fs"

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition implements [vocabulary.Vocabulary].
func (Vocabulary) Definition() *policy.Definition { return &definition }

var _ interface {
	narrow.Narrower
	vocabulary.Filler
	vocabulary.Describer
	vocabulary.Translator
} = Vocabulary{}

// The door's keys.
var (
	// GuardKey lists paths that are written only through the door.
	GuardKey = policy.Field[[]Guard]{Place: policy.InFiles, Name: "guard", Check: checkGuards}
	// TargetKey is where the door keeps guarded paths: "disk" unless set.
	TargetKey = policy.Field[string]{Place: policy.InFiles, Name: "target", Check: (*policy.Checker).Name}
	// BucketKey puts the door over a bucket, in place of guarded paths.
	BucketKey = policy.Field[*Bucket]{Place: policy.InFiles, Name: "bucket", Whole: 1, Check: checkBucket}
	// OutputKey lets only the door write a profile's output folder.
	OutputKey = policy.Field[*OutputGuard]{Place: policy.InOutput, Name: "guard", Check: checkOutputGuard}
)

var definition = policy.Definition{
	Name: Name, Data: data, OnlyRestricts: true,
	Keys: []policy.Key{GuardKey.Key(), TargetKey.Key(), BucketKey.Key(), OutputKey.Key()},
}

// Conditions implements [vocabulary.Vocabulary].
func (Vocabulary) Conditions(op policy.Op) []string {
	if op == OpKeyID || op == OpSecretKey || op == OpSessionToken {
		return []string{"secret"}
	} else if slices.Contains(BucketOps(), op) {
		return nil
	}
	return []string{
		"never", "approval", "approval_seconds", "within", "append_only", "max_bytes", "refuse_secrets",
		"section", "schema", "range", "count", "total", "after", "executable",
	}
}

// Fill guards the output folder, if the profile says so.
func (Vocabulary) Fill(f *vocabulary.Filling) error {
	if guard, folder := OutputKey.Get(f.Profile.Output.Keys), f.Role.Blanks.Output; guard != nil && folder != "" {
		keys := &f.Grants.Files.Keys
		GuardKey.Set(keys, append(GuardKey.Get(*keys), guard.at(folder)))
	}
	return nil
}

// Meaning implements [vocabulary.Filler].
func (Vocabulary) Meaning(p *policy.Profile, blank string) string {
	if blank == "output" && OutputKey.Get(p.Output.Keys) != nil {
		return "read, and written only through the fs door"
	}
	return ""
}

// Describe names the guarded paths, and says where the door keeps files if that is a bucket.
func (Vocabulary) Describe(d policy.Door, s *vocabulary.Summary) {
	for _, row := range d.Rows {
		if row.Op == policy.OpAny && row.Resource != "/" {
			s.Also = append(s.Also, "write "+row.Resource+" through the fs door")
		}
	}
	b, _, err := BucketOf(d.Rows)
	if err != nil || b == nil {
		return
	}
	if site, err := b.Site(); err == nil && d.Mode == policy.Live {
		s.Lines = append(s.Lines, "only the fs door reaches "+b.URL()+", at "+site.String()+"; the app holds no key")
	} else {
		s.Lines = append(s.Lines, b.URL()+" is a twin, in memory")
	}
}
