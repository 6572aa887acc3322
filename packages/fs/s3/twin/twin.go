// Package twin is sharness.fs.s3.twin: the fs door over a bucket in memory.
//
// It answers as sharness.fs.s3 would over an empty bucket, with the same limits on
// paths. It calls no server, has no credentials, and forgets everything when it ends.
package twin

import (
	_ "embed"

	"github.com/sharness-ai/sharness-go/packages/door"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/fs/internal/memory"
	"github.com/sharness-ai/sharness-go/packages/fs/internal/objectkey"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const capacity = 256 << 20

//go:embed EMITS.json
var emits []byte

// Door returns the node. It takes the live target's settings, and uses only the prefix.
func Door() door.Door {
	return fsdoor.DoorWith(fsrules.NodeS3Twin, policy.Twin, emits, fsrules.BucketOps(), func(setup door.Setup) (fsdoor.Target, error) {
		b, _, err := fsrules.BucketOf(setup.Policy.Rows)
		return bucket{memory.New(capacity), objectkey.PrefixOf(b)}, err
	})
}

// bucket refuses a path that can have no key. The door opens a path before it changes it.
type bucket struct {
	fsdoor.Target
	prefix objectkey.Prefix
}

func (b bucket) Open(path string) (fsdoor.Info, fsdoor.Content, error) {
	if _, err := b.prefix.Key(path); err != nil {
		return fsdoor.Info{}, nil, err
	}
	return b.Target.Open(path)
}

func (b bucket) List(folder string) ([]fsdoor.Info, error) {
	if _, err := b.prefix.Folder(folder); err != nil {
		return nil, err
	}
	return b.Target.List(folder)
}
