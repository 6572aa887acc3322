package fsrules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// compiler has all of a document's keys for the door, together.
type compiler struct {
	*vocabulary.Builder
	guards []Guard
	bucket bucket
	// target is the door's, and targetAt where it was named.
	target, targetAt string
}

func gather(b *vocabulary.Builder) (*compiler, error) {
	c := &compiler{Builder: b}
	for _, source := range b.Sources {
		keys := source.Files.Keys
		c.guards = append(c.guards, GuardKey.Get(keys)...)
		if target := TargetKey.Get(keys); target != "" {
			c.target, c.targetAt = target, source.At+"/files/target"
		}
		if err := c.bucket.add(source.At+"/files/bucket", BucketKey.Get(keys)); err != nil {
			return nil, err
		}
	}
	b.NeedsSites = b.NeedsSites || c.bucket.Bucket != nil // for the twin too, so that the app sees no difference
	return c, nil
}

// Compile adds the door after the one that carries sites, whose rows bear on a bucket.
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	c, err := gather(b)
	if err == nil {
		b.Then(c.addGuards)
	}
	return err
}

// Bound makes each guarded path read-only but to the door, under its conditions.
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	c, err := gather(b)
	if err != nil {
		return err
	}
	for _, g := range c.guards {
		b.Manifest.App.Rows = append(b.Manifest.App.Rows, policy.Row{Resource: g.Path, Op: policy.OpReadOnly})
		b.Layer.Needs = append(b.Layer.Needs, policy.Row{Resource: g.Path, Op: policy.OpWrite})
		b.Layer.AddRows(Name, policy.Row{Resource: g.Path, Op: policy.OpAny, Where: g.Where()})
	}
	if c.target != "" {
		door, err := b.Target("sharness.fs." + c.target)
		if err != nil {
			return policy.Errorf(c.targetAt, "%v", err)
		}
		b.AllowDoor(door)
	}
	if c.bucket.Bucket == nil {
		return nil
	}
	return c.allowBucket()
}

// addGuards moves each guarded path behind the fs door: the app loses its own
// write there, and gains the edge. The door's paths are the host's own.
func (c *compiler) addGuards() error {
	if c.bucket.Bucket != nil {
		return c.addBucket()
	} else if len(c.guards) == 0 {
		return nil
	} else if c.target == "s3" {
		return policy.Errorf(c.targetAt, "guarded paths are the host's; name a bucket and its paths in files.bucket")
	}
	door, err := c.Target("sharness.fs." + cmp.Or(c.target, "disk"))
	if err != nil {
		return policy.Errorf(c.targetAt, "%v", err)
	}
	app := &c.Manifest.App
	var paths []string
	door.Rows = []policy.Row{{Resource: "/", Op: policy.OpAny}}
	for _, g := range c.guards {
		paths = append(paths, g.Path)
		door.Rows = append(door.Rows, policy.Row{Resource: g.Path, Op: policy.OpAny, Where: g.Where()})
	}
	paths = policy.Distinct(paths)
	door.Rows[0].Where = &policy.Where{Within: paths}
	app.Rows = slices.DeleteFunc(app.Rows, func(r policy.Row) bool {
		return r.Op == policy.OpWrite && slices.ContainsFunc(paths, func(path string) bool { return policy.Within(r.Resource, path) })
	})
	for _, path := range paths {
		// A write grant above the path stays, so the path is also made read-only.
		app.Rows = append(app.Rows, policy.Row{Resource: path, Op: policy.OpReadOnly})
		if door.Mode == policy.Live {
			door.Root = "/"
			door.Needs = append(door.Needs, policy.Row{Resource: path, Op: policy.OpWrite})
		}
	}
	for _, g := range c.guards {
		// What must exist first may lie elsewhere, and may not exist yet, so the door sees its folder.
		folder := g.After[:max(strings.LastIndexByte(g.After, '/'), 0)]
		if door.Mode == policy.Live && folder != "" && !slices.ContainsFunc(paths, func(path string) bool { return policy.Within(g.After, path) }) {
			door.Needs = policy.Distinct(append(door.Needs, policy.Row{Resource: folder, Op: policy.OpRead}))
		}
	}
	c.AddDoor(door)
	return nil
}
