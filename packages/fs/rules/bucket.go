package fsrules

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The fs door's targets over a bucket.
const (
	NodeS3     = "sharness.fs.s3"
	NodeS3Twin = NodeS3 + ".twin"
)

// Operations of the rows that set those targets up. They are no rules, and the app is not shown them.
const (
	OpBucket   policy.Op = "bucket"   // the resource is "s3://NAME" or "s3://NAME/PREFIX"
	OpRegion   policy.Op = "region"   // the resource is the region's name
	OpEndpoint policy.Op = "endpoint" // the resource is the URL of a server other than Amazon's
	// In these three, [Where.Secret] names a part of the credentials.
	OpKeyID        policy.Op = "key_id"
	OpSecretKey    policy.Op = "secret_key"
	OpSessionToken policy.Op = "session_token"
)

// BucketOps returns the operations of the rows that set up a target over a bucket.
func BucketOps() []policy.Op {
	return []policy.Op{OpBucket, OpRegion, OpEndpoint, OpKeyID, OpSecretKey, OpSessionToken}
}

// Bucket puts the fs door over an S3 bucket. Its paths start at the prefix, which is "/".
type Bucket struct {
	Name   string `json:"name"`
	Prefix string `json:"prefix,omitzero"`
	Region string `json:"region,omitzero"`
	// Endpoint is the URL of a server other than Amazon's.
	Endpoint string        `json:"endpoint,omitzero"`
	Secrets  BucketSecrets `json:"secrets,omitzero"`
	// Twin keeps the files in memory, with no server and no secrets.
	Twin  bool     `json:"twin,omitzero"`
	Read  []string `json:"read,omitzero"`
	Write []string `json:"write,omitzero"`
	// Guard lists paths that may be read, and written under conditions.
	Guard []Guard `json:"guard,omitzero"`
}

// BucketSecrets names the secrets that sign requests. There is a session token only if it is named.
type BucketSecrets struct {
	KeyID        string `json:"key_id,omitzero"`
	SecretKey    string `json:"secret_key,omitzero"`
	SessionToken string `json:"session_token,omitzero"`
}

const bucketScheme = "s3://"

// Root returns the prefix as a path of the whole bucket: "/", or "/team/a".
func (b *Bucket) Root() string { return "/" + strings.Trim(b.Prefix, "/") }

// URL returns "s3://NAME" or "s3://NAME/PREFIX".
func (b *Bucket) URL() string { return strings.TrimSuffix(bucketScheme+b.Name+b.Root(), "/") }

// Server returns the base URL that requests go to, and whether the bucket's name
// goes in their path. Otherwise it goes before that URL's host.
func (b *Bucket) Server() (base string, inPath bool) {
	if b.Endpoint != "" {
		return strings.ToLower(strings.TrimRight(b.Endpoint, "/")), true
	}
	base = "https://s3." + b.SigningRegion() + ".amazonaws.com"
	if strings.HasPrefix(b.Region, "cn-") {
		base += ".cn"
	}
	return base, strings.Contains(b.Name, ".") // no certificate covers such a host
}

// SigningRegion returns the region, which is us-east-1 unless one is named.
func (b *Bucket) SigningRegion() string { return cmp.Or(b.Region, "us-east-1") }

// Site returns the one site that the live target calls.
func (b *Bucket) Site() (netsite.Site, error) {
	base, inPath := b.Server()
	if !inPath {
		base = strings.Replace(base, "://", "://"+b.Name+".", 1)
	}
	return netsite.ParseBaseURL(base)
}

// Settings returns the rows that set the target up. A twin has only the first.
func (b *Bucket) Settings() []policy.Row {
	rows := []policy.Row{{Resource: b.URL(), Op: OpBucket}}
	if b.Twin {
		return rows
	}
	rows = append(rows, policy.Row{Resource: b.SigningRegion(), Op: OpRegion})
	if base, _ := b.Server(); b.Endpoint != "" {
		rows = append(rows, policy.Row{Resource: base, Op: OpEndpoint})
	}
	secrets := b.Secrets.OrUsual()
	for i, name := range []string{secrets.KeyID, secrets.SecretKey, secrets.SessionToken} {
		if name != "" {
			rows = append(rows, policy.Row{Resource: bucketScheme + b.Name, Op: []policy.Op{OpKeyID, OpSecretKey, OpSessionToken}[i], Where: &policy.Where{Secret: name}})
		}
	}
	return rows
}

// OrUsual fills in the names that Amazon's tools use for a key's two parts.
func (s BucketSecrets) OrUsual() BucketSecrets {
	return BucketSecrets{cmp.Or(s.KeyID, "AWS_ACCESS_KEY_ID"), cmp.Or(s.SecretKey, "AWS_SECRET_ACCESS_KEY"), s.SessionToken}
}

// BucketOf is the inverse of [Bucket.Settings]. It also returns the other rows.
// Where no row is a setting, the bucket is nil.
func BucketOf(rows []policy.Row) (_ *Bucket, rules []policy.Row, _ error) {
	said := map[policy.Op]string{}
	for _, row := range rows {
		if !slices.Contains(BucketOps(), row.Op) {
			rules = append(rules, row)
			continue
		}
		value, where := row.Resource, (*policy.Where)(nil)
		if row.Op == OpKeyID || row.Op == OpSecretKey || row.Op == OpSessionToken {
			value = cmp.Or(row.Where, new(policy.Where)).Secret
			where = &policy.Where{Secret: value}
		}
		if said[row.Op] != "" || value == "" || row.Subject != "" || !reflect.DeepEqual(row.Where, where) {
			return nil, nil, fmt.Errorf("a bucket has one %s row, with no subject, and no condition but the secret of a key", row.Op)
		}
		said[row.Op] = value
	}
	if len(said) == 0 {
		return nil, rules, nil
	}
	place, ok := strings.CutPrefix(said[OpBucket], bucketScheme)
	if !ok {
		return nil, nil, errors.New(`the bucket needs the row {"resource":"s3://NAME/PREFIX","op":"bucket"}`)
	}
	b := &Bucket{Region: said[OpRegion], Endpoint: said[OpEndpoint], Secrets: BucketSecrets{said[OpKeyID], said[OpSecretKey], said[OpSessionToken]}}
	b.Name, b.Prefix, _ = strings.Cut(place, "/")
	var c policy.Checker
	checkBucket(&c, "/bucket", b)
	return b, rules, c.Err()
}

// maxPrefix leaves room for paths in a key, which has 1,024 bytes.
const maxPrefix = 512

func checkBucket(c *policy.Checker, at string, b *Bucket) {
	c.Add(at+"/name", checkBucketName(b.Name))
	c.Require(len(b.Prefix) <= maxPrefix, at+"/prefix", "has more than 512 bytes")
	c.Add(at+"/prefix", checkBucketPath(b.Root()))
	c.Require(b.Region == "" || len(b.Region) <= 63 && policy.ConsistsOf(b.Region, "-") && b.Region == strings.ToLower(b.Region),
		at+"/region", `must be a region in lower case, such as "eu-west-1"`)
	if base, _ := b.Server(); b.Endpoint != "" {
		_, err := netsite.ParseBaseURL(base)
		c.Require(err == nil && strings.Count(base, "/") == 2, at+"/endpoint", "must be http:// or https:// and a host, with no path or user name")
	}
	for i, name := range []string{b.Secrets.KeyID, b.Secrets.SecretKey, b.Secrets.SessionToken} {
		// An access key's id would pass for a name. Neither is quoted.
		isKeyID := len(name) == 20 && (strings.HasPrefix(name, "AKIA") || strings.HasPrefix(name, "ASIA")) && !strings.Contains(name, "_")
		c.Require(name == "" || policy.CheckSecretName(name) == nil && !isKeyID,
			at+"/secrets/"+[]string{"key_id", "secret_key", "session_token"}[i], "must be a secret's name, such as AWS_SESSION_TOKEN, never its value")
	}
	policy.Each(c, at+"/read", b.Read, checkBucketPath)
	policy.Each(c, at+"/write", b.Write, checkBucketPath)
	for i, g := range b.Guard {
		at := policy.Index(at+"/guard", i)
		c.Add(at+"/path", checkBucketPath(g.Path))
		if g.After != "" {
			c.Add(at+"/after", checkBucketPath(g.After))
		}
		g.check(c, at)
	}
}

func checkBucketName(name string) error {
	_, notAddress := netip.ParseAddr(name)
	switch {
	case strings.Contains(name, "/"):
		return errors.New(`is the bucket's name alone, without "s3://"; a folder goes in prefix`)
	case len(name) < 3 || len(name) > 63 || !policy.ConsistsOf(name, ".-") || name != strings.ToLower(name) ||
		strings.Trim(name, ".-") != name || strings.Contains(name, "..") || notAddress == nil:
		return errors.New(`must be a bucket's name: 3 to 63 small letters and digits, with "." or "-" between them`)
	case strings.HasSuffix(name, "--x-s3"), strings.HasSuffix(name, "--xa-s3"), strings.HasSuffix(name, "--op-s3"):
		return errors.New("names a directory bucket or an outpost, and only general purpose buckets are served")
	}
	return nil
}

func checkBucketPath(path string) error {
	if !strings.HasPrefix(path, "/") || strings.Contains(path, `\`) {
		return fmt.Errorf(`%q must start with "/", which is the bucket's prefix, and have no backslash`, policy.Clip(path))
	}
	return policy.CheckAbsolute(path)
}
