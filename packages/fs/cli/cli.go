// Package fscli is the fs door's part of the command line.
package fscli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fshost "github.com/sharness-ai/sharness-go/packages/fs/host"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: fsrules.Vocabulary{}, Hook: fshost.Hook{},
	Summary: "Serve or call the fs door: files under rows",
	Targets: map[string]frontend.Target{fsrules.NodeS3: {Needs: "a bucket", Manifest: bucketManifest}},
}

// bucketManifest compiles the bucket that a door's policy names, and gives its door the other rows.
func bucketManifest(file, root string, compile func(*policy.Nouns) (*policy.Manifest, error)) (*policy.Manifest, error) {
	if file == "" || root != "" {
		return nil, frontend.Usagef(`s3 takes no --root, and a --policy with the row {"resource":"s3://NAME/PREFIX","op":"bucket"}`)
	}
	written, _, err := wire.ReadDoorPolicy(file)
	if err != nil {
		return nil, err
	}
	b, rules, err := fsrules.BucketOf(written.Rows)
	if err != nil || b == nil {
		return nil, fmt.Errorf("%s: %w", file, cmp.Or(err, errors.New(`no row names the bucket; add {"resource":"s3://NAME/PREFIX","op":"bucket"}`)))
	}
	b.Read = []string{"/"}
	nouns := &policy.Nouns{PBP: policy.Version, Level: 3, ID: written.ID}
	fsrules.BucketKey.Set(&nouns.Files.Keys, b)
	m, err := compile(nouns)
	if err != nil {
		return nil, err
	}
	for i, d := range m.Doors {
		if d.Name == fsrules.NodeS3 {
			m.Doors[i].Rows = append(b.Settings(), rules...)
		}
	}
	return m, nil
}
