package fsrules

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// bucket is every bucket key of a document, together.
type bucket struct {
	*Bucket
	at string
}

// add lets a fragment bring more paths of the same bucket, or its twin.
func (b *bucket) add(at string, keys *Bucket) error {
	if keys == nil {
		return nil
	}
	next := *keys
	if b.Bucket != nil {
		first := *b.Bucket
		first.Twin, next.Twin = false, false
		if !reflect.DeepEqual(first.Settings(), next.Settings()) {
			return policy.Errorf(at, "a session has one bucket, and %s is named already, with other settings", b.URL())
		}
		next.Twin, at = b.Twin || keys.Twin, b.at
		next.Read, next.Write, next.Guard = slices.Concat(b.Read, next.Read), slices.Concat(b.Write, next.Write), slices.Concat(b.Guard, next.Guard)
	}
	b.Bucket, b.at = &next, at
	return nil
}

func (b *bucket) listsPaths() bool { return b.Read != nil || b.Write != nil || b.Guard != nil }

// rules returns the rows that hold the app to the listed paths.
func (b *bucket) rules() (rows []policy.Row) {
	var guarded []string
	for _, g := range b.Guard {
		guarded = append(guarded, g.Path)
	}
	for i, listed := range [][]string{b.Read, b.Write} {
		row := policy.Row{Resource: "/", Op: []policy.Op{policy.OpRead, policy.OpWrite}[i]}
		if paths := policy.Distinct(slices.Concat(listed, guarded)); len(paths) == 0 {
			row.Where = &policy.Where{Never: true}
		} else if !slices.Contains(paths, "/") {
			row.Where = &policy.Where{Within: paths}
		}
		rows = append(rows, row)
	}
	for _, g := range b.Guard {
		rows = append(rows, policy.Row{Resource: g.Path, Op: policy.OpAny, Where: g.Where()})
	}
	return rows
}

// withEndpoint gives a bucket in one of Amazon's separate partitions its server, unless it
// names one. The file has each partition's domain, by how its regions' names start.
func withEndpoint(release policy.Builtins, b Bucket) (Bucket, error) {
	if b.Endpoint != "" {
		return b, nil
	}
	domains, err := vocabulary.ReadBuiltin[map[string]string](release, data, "partitions.json")
	for regions, domain := range domains {
		if strings.HasPrefix(b.Region, regions) {
			b.Endpoint = "https://s3." + b.Region + "." + domain
		}
	}
	return b, err
}

// bucketDoor returns the door with its settings, and the row that lets it reach its server.
func (c *compiler) bucketDoor() (door policy.Door, site netsite.Site, err error) {
	b, name := &c.bucket, NodeS3
	if len(c.guards) > 0 || c.target != "" {
		return door, site, policy.Errorf(b.at, "a session has one fs door, so it has a bucket or else files.guard and files.target")
	} else if b.Twin {
		name = NodeS3Twin
	}
	located, err := withEndpoint(c.Release, *b.Bucket)
	if err != nil {
		return door, site, err
	}
	if door, err = c.Target(name); err == nil {
		door.Rows = located.Settings()
		site, err = located.Site()
	}
	if err != nil {
		return door, site, policy.Errorf(b.at, "%v", err)
	}
	return door, site, nil
}

// addBucket adds the door over the bucket, whose server only that door may reach.
func (c *compiler) addBucket() error {
	b := &c.bucket
	door, site, err := c.bucketDoor()
	if err != nil {
		return err
	} else if !b.listsPaths() {
		return policy.Errorf(b.at, `grants nothing; list paths in read, write or guard, where "/" is all of %s`, b.URL())
	}
	sites := cmp.Or(policy.DoorIn(c.Manifest.Doors, c.Doors.SitesDoor()), new(policy.Door)).Rows
	if i := slices.IndexFunc(sites, site.Touches); i >= 0 {
		return policy.Errorf(b.at, "the row %q would let the app reach %s around the fs door; narrow it or take it out", sites[i], site)
	}
	if recordings := policy.WithOp(sites, netsite.OpRecord, netsite.OpReplay); len(recordings) > 0 && !b.Twin {
		return policy.Errorf(b.at, `cannot go with network.%s, since no signed request is made twice; use "twin": true`, recordings[0].Op)
	}
	err = c.Route(vocabulary.Route{Role: door.Role(), Site: site.Row(), Twin: b.Twin})
	door.Rows = append(door.Rows, b.rules()...)
	c.AddDoor(door)
	return err
}

// allowBucket makes a layer name the bucket's door, and lets that have its site and secrets.
func (c *compiler) allowBucket() error {
	door, site, err := c.bucketDoor()
	if err != nil {
		return err
	}
	if c.bucket.listsPaths() {
		door.Rows = append(door.Rows, c.bucket.rules()...)
	}
	c.AllowDoor(door)
	return c.Route(vocabulary.Route{Role: door.Role(), Site: site.Row(), Twin: c.bucket.Twin})
}
