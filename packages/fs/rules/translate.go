package fsrules

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	// nobody is a principal that S3 refuses, so a policy that still has it cannot be applied.
	nobody = "REPLACE-WITH-AN-ARN"
	// maxBucketPolicy is S3's limit.
	maxBucketPolicy = 20 << 10
	// ownObjects starts the names on which the door tries the server's conditions.
	ownObjects = "/.sharness-tmp-"
)

// waysAround are the actions that would undo the rest: changing the bucket's policy,
// lifecycle or ACLs, or reaching old versions. Not every server knows NotAction.
var waysAround = []string{
	"s3:PutBucket*", "s3:DeleteBucket*", "s3:Put*Configuration", "s3:PutObjectAcl", "s3:*ObjectVersion*", "s3:ListBucketVersions", "s3:Replicate*",
}

type statement struct {
	Sid         string                         `json:"Sid"`
	Effect      string                         `json:"Effect"`
	Principal   map[string]string              `json:"Principal"`
	Action      []string                       `json:"Action,omitzero"`
	Resource    []string                       `json:"Resource,omitzero"`
	NotResource []string                       `json:"NotResource,omitzero"`
	Condition   map[string]map[string][]string `json:"Condition,omitzero"`
}

// bucketForm is a bucket with the app's rows for it.
type bucketForm struct {
	*Bucket
	door  string
	rules []policy.Row
	// reads and writes are the paths that every "within" leaves.
	reads, writes []string
}

// Form implements [vocabulary.Translator].
func (Vocabulary) Form() string { return "s3" }

// Translate writes the bucket's rows as a bucket policy.
func (Vocabulary) Translate(_ string, d policy.Door, principal string) (vocabulary.Translation, error) {
	b, err := bucketIn(d)
	if err != nil {
		return vocabulary.Translation{}, err
	} else if principal != "" && !strings.HasPrefix(principal, "arn:") || strings.ContainsAny(principal, "* ") {
		return vocabulary.Translation{}, errors.New("the principal is the ARN of one user or role")
	}
	statements := slices.DeleteFunc(b.statements(), func(st statement) bool { return st.Resource == nil && st.NotResource == nil })
	for i := range statements {
		statements[i].Principal = map[string]string{"AWS": cmp.Or(principal, nobody)}
	}
	document := struct {
		Version   string      `json:"Version"`
		Statement []statement `json:"Statement"`
	}{"2012-10-17", statements}
	text, err := json.Marshal(document, json.Deterministic(true))
	if err != nil {
		return vocabulary.Translation{}, err
	} else if len(text) > maxBucketPolicy {
		return vocabulary.Translation{}, fmt.Errorf("the bucket policy would have %d bytes, and S3 takes %d; list fewer paths", len(text), maxBucketPolicy)
	}
	err = (*jsontext.Value)(&text).Indent(jsontext.WithIndent("  "))
	notes := []string{"the principal can also write " + b.URL() + ownObjects + "*, where the door tries the server", "nothing keeps a key or a token out of a file"}
	if principal == "" {
		notes = append(notes, "give --principal, or put the ARN of a user or role in place of "+nobody)
	}
	return vocabulary.Translation{Text: string(text) + "\n", Judge: b.judge, Notes: notes}, err
}

func bucketIn(d policy.Door) (*bucketForm, error) {
	bucket, rules, err := BucketOf(d.Rows)
	if err != nil || bucket == nil {
		return nil, cmp.Or(err, errors.New("the policy has no bucket; name one in files.bucket"))
	}
	b := &bucketForm{Bucket: bucket, door: d.Name, rules: slices.DeleteFunc(rules, func(r policy.Row) bool { return r.For() != policy.RoleApp })}
	b.reads, b.writes = b.granted(policy.OpRead), b.granted(policy.OpWrite)
	return b, nil
}

// granted returns the paths that the rows at the root leave for an op.
func (b *bucketForm) granted(op policy.Op) []string {
	paths := []string{"/"}
	for _, row := range b.rules {
		w := row.Conditions()
		if row.Resource != "/" || row.Op != op && row.Op != policy.OpAny || !w.Never && w.Within == nil {
			continue
		}
		var left []string
		for _, p := range paths {
			for _, bound := range w.Within {
				if !w.Never && (policy.Within(p, bound) || policy.Within(bound, p)) {
					left = append(left, max(p, bound))
				}
			}
		}
		paths = left
	}
	return paths
}

// where returns the resources of the rows for which is holds.
func (b *bucketForm) where(is func(policy.Op, policy.Where) bool) (paths []string) {
	for _, row := range b.rules {
		if is(row.Op, row.Conditions()) {
			paths = append(paths, row.Resource)
		}
	}
	return paths
}

func (b *bucketForm) statements() []statement {
	const get, list, remove = "s3:GetObject", "s3:ListBucket", "s3:DeleteObject"
	change := []string{"s3:PutObject", remove, "s3:AbortMultipartUpload"}
	var own []string
	if b.writes != nil {
		own = []string{b.arn() + literal(path.Join(b.Root(), ownObjects)) + "*"}
	}
	// The door looks whether what must come first exists.
	var first []string
	for _, row := range b.rules {
		if after := row.Conditions().After; after != "" {
			first = append(first, b.objects(after)[0])
		}
	}
	writable := slices.Concat(b.objects(b.writes...), own)
	readable := slices.Concat(b.objects(b.reads...), writable, first)
	slices.Sort(readable)
	readable = slices.Compact(readable)
	all := []string{b.arn(), b.arn() + "/*"}
	prefix := map[string][]string{"s3:prefix": {literal(b.Root()[1:]) + "/*"}}
	statements := []statement{
		{Sid: "Read", Effect: "Allow", Action: []string{get}, Resource: readable},
		{Sid: "Write", Effect: "Allow", Action: change, Resource: writable},
		{Sid: "List", Effect: "Allow", Action: []string{list}, Resource: all}, // SeaweedFS takes a listing's prefix for its resource
		denyElsewhere("ReadNothingElse", []string{get}, readable, all),
		denyElsewhere("WriteNothingElse", change, writable, all),
		{Sid: "NoWayAround", Effect: "Deny", Action: waysAround, Resource: all},
		{Sid: "NeverRead", Effect: "Deny", Action: []string{get}, Resource: b.objects(b.where(b.neverRead)...)},
		{Sid: "NeverWrite", Effect: "Deny", Action: change, Resource: b.objects(b.where(neverWritten)...)},
	}
	// The door's own objects can be deleted, or they would pile up, so this is not said of the root.
	kept := slices.DeleteFunc(b.where(neverDeleted), func(p string) bool { return p == "/" })
	statements = append(statements, statement{Sid: "NeverDelete", Effect: "Deny", Action: []string{remove}, Resource: b.objects(kept...)})
	if slices.Contains(b.where(neverDeleted), "/") {
		statements = append(statements, denyElsewhere("DeleteNothing", []string{remove}, own, all))
	}
	if b.Root() != "/" {
		statements[2].Condition = map[string]map[string][]string{"StringLike": prefix}
		statements = append(statements, statement{Sid: "ListNothingElse", Effect: "Deny", Action: []string{list}, Resource: all, Condition: map[string]map[string][]string{"StringNotLike": prefix}})
	}
	return statements
}

func denyElsewhere(sid string, actions, allowed, all []string) statement {
	if len(allowed) == 0 {
		return statement{Sid: sid, Effect: "Deny", Action: actions, Resource: all}
	}
	return statement{Sid: sid, Effect: "Deny", Action: actions, NotResource: allowed}
}

// neverRead leaves out a row for reads alone where something may be written: the door reads to write.
func (b *bucketForm) neverRead(op policy.Op, w policy.Where) bool {
	return w.Never && (op == policy.OpAny || op == policy.OpRead && b.writes == nil)
}

func neverWritten(op policy.Op, w policy.Where) bool {
	return w.Never && (op == policy.OpAny || op == policy.OpWrite)
}

func neverDeleted(op policy.Op, w policy.Where) bool {
	return w.Never && op == "delete" || w.AppendOnly
}

func (b *bucketForm) arn() string {
	partition := "aws"
	if strings.HasPrefix(b.Region, "cn-") {
		partition = "aws-cn"
	} else if strings.HasPrefix(b.Region, "us-gov-") {
		partition = "aws-us-gov"
	}
	return "arn:" + partition + ":s3:::" + b.Name
}

// objects returns the patterns for paths and all beneath them.
func (b *bucketForm) objects(paths ...string) (patterns []string) {
	for _, p := range paths {
		pattern := strings.TrimSuffix(b.arn()+literal(path.Join(b.Root(), p)), "/")
		if p != "/" {
			patterns = append(patterns, pattern)
		}
		patterns = append(patterns, pattern+"/*")
	}
	return patterns
}

// literal keeps a name from being read as a pattern or a variable.
func literal(name string) string {
	return strings.NewReplacer("$", "${$}", "*", "${*}", "?", "${?}").Replace(name)
}

func (b *bucketForm) judge(row policy.Row, door string) vocabulary.Verdict {
	w := row.Conditions()
	rest := w
	rest.Never, rest.Within, rest.Executable = false, nil, false
	switch closes := w.Never || w.Within != nil; {
	case door != b.door:
		return vocabulary.More("a bucket policy does not confine a process")
	case row.Op == OpBucket, row.Op == OpRegion, row.Op == OpEndpoint:
		return vocabulary.AsWritten
	case w.Secret != "":
		return vocabulary.More("with no door, the app would hold the key")
	case !slices.ContainsFunc(b.rules, func(r policy.Row) bool { return r.String() == row.String() }):
		return vocabulary.Less("the policy is about one principal, so other roles get nothing")
	case w.AppendOnly && reflect.DeepEqual(rest, policy.Where{AppendOnly: true}):
		return vocabulary.More("deleting is denied, but S3 cannot tell an append from an overwrite")
	case !reflect.DeepEqual(rest, policy.Where{}):
		return vocabulary.More("S3 has no word for that condition")
	case closes && (row.Op == policy.OpRead || row.Op == policy.OpAny):
		return vocabulary.More("every name beneath the prefix can be listed, and what may be written can be read")
	case w.Within != nil && (row.Resource != "/" || row.Op != policy.OpWrite), closes && row.Op == "append":
		return vocabulary.More("S3 has no word for that condition")
	}
	return vocabulary.AsWritten
}
