package l3

import (
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// bucket is every bucket key of a document, together.
type bucket struct {
	*policy.Bucket
	at string
}

// add lets a fragment bring more paths of the same bucket, or its twin.
func (b *bucket) add(at string, keys *policy.Bucket) error {
	if keys == nil {
		return nil
	}
	next := *keys
	if b.Bucket != nil {
		first := *b.Bucket
		if first.Twin, next.Twin = false, false; !reflect.DeepEqual(first.Settings(), next.Settings()) {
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
		if paths := distinct(slices.Concat(listed, guarded)); len(paths) == 0 {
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

// partitionsFile has the domain of each of Amazon's separate partitions, by how its regions' names start.
const partitionsFile = "partitions.json"

// withEndpoint gives a bucket in such a partition its server, unless it names one.
func withEndpoint(stock policy.Stock, b policy.Bucket) (policy.Bucket, error) {
	if b.Endpoint != "" || stock != nil && stock[partitionsFile] == nil { // the first release had none
		return b, nil
	}
	domains, err := readStock[map[string]string](stock, partitionsFile)
	for regions, domain := range domains {
		if strings.HasPrefix(b.Region, regions) {
			b.Endpoint = "https://s3." + b.Region + "." + domain
		}
	}
	return b, err
}

// bucketDoor returns the door with its settings, and the row that lets it reach its server.
func (c *compiler) bucketDoor() (door policy.Door, site policy.Site, err error) {
	b, name := &c.bucket, policy.NodeS3
	if len(c.guards) > 0 || c.target != "" {
		return door, site, policy.Errorf(b.at, "a session has one fs door, so it has a bucket or else files.guard and files.target")
	} else if b.Twin {
		name = policy.NodeS3Twin
	}
	located, err := withEndpoint(c.stock, *b.Bucket)
	if err != nil {
		return door, site, err
	}
	if door, err = c.door(name); err == nil {
		door.Rows = located.Settings()
		site, err = located.Site()
	}
	if err != nil {
		return door, site, policy.Errorf(b.at, "%v", err)
	}
	return door, site, nil
}

// addBucket adds the fs door over the bucket, whose server only that door may
// reach. It comes after the net door.
func (c *compiler) addBucket() error {
	b, m := &c.bucket, &c.manifest
	door, site, err := c.bucketDoor()
	if err != nil {
		return err
	} else if !b.listsPaths() {
		return policy.Errorf(b.at, `grants nothing; list paths in read, write or guard, where "/" is all of %s`, b.URL())
	}
	net := &m.Doors[slices.IndexFunc(m.Doors, func(d policy.Door) bool { return d.Vocabulary() == "net" })]
	for _, row := range net.Rows {
		granted, err := row.Site()
		if granted.Op, granted.Path = site.Op, ""; err == nil && row.Subject == "" && covers(granted, site) {
			return policy.Errorf(b.at, "the row %q would let the app reach %s around the fs door; narrow it or take it out", row, site)
		}
	}
	if !b.Twin {
		if op := c.network.wayOut.recording.Op; op != "" {
			return policy.Errorf(b.at, `cannot go with network.%s, since no signed request is made twice; use "twin": true`, op)
		}
		rows := []policy.Row{site.Row()}
		if address, ok := c.network.pins[site.Host]; ok {
			rows = append(rows, policy.Row{Resource: site.Host, Op: policy.OpResolve, Where: &policy.Where{Address: address}})
		}
		for _, row := range rows {
			row.Subject = door.Role()
			net.Rows = append(net.Rows, row)
		}
		m.Edges = append(m.Edges, policy.Edge{From: door.Role(), To: net.Role(), Accepts: net.Accepts})
	}
	door.Rows = append(door.Rows, b.rules()...)
	c.addDoor(door)
	return nil
}

// finishBucket makes a layer name the bucket's door, and lets that have its site and secrets.
func (c *ceiling) finishBucket() error {
	if c.bucket.Bucket == nil {
		return nil
	}
	door, site, err := c.bucketDoor()
	if err != nil {
		return err
	}
	for _, row := range door.Rows {
		if row.Where != nil {
			c.addRows(policy.RoleKMS, policy.SecretRow(door.Role(), policy.OpUnwrap, row.Where.Secret))
		}
	}
	if row := site.Row(); !c.bucket.Twin {
		row.Subject = door.Role()
		c.addRows("net", row)
	}
	if c.bucket.listsPaths() {
		door.Rows = append(door.Rows, c.bucket.rules()...)
	}
	c.layer.Doors = append(c.layer.Doors, door)
	return nil
}
