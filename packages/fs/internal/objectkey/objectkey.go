// Package objectkey turns the door's paths into a bucket's keys, alike for fs.s3 and its twin.
package objectkey

import (
	"net/http"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
)

// maxBytes is one less than S3 allows, since a folder's key ends in "/".
const maxBytes = 1023

// Prefix is "", or a folder's key with its "/".
type Prefix string

// PrefixOf returns the prefix of a bucket, which may be nil.
func PrefixOf(b *fsrules.Bucket) Prefix {
	if b == nil || b.Root() == "/" {
		return ""
	}
	return Prefix(b.Root()[1:] + "/")
}

// Key returns a path's key, or a verdict on a path that can have none.
func (p Prefix) Key(path string) (string, error) {
	if len(p)+len(path) > maxBytes {
		return "", wire.Reject(http.StatusBadRequest, "a path in this bucket has at most %d bytes", maxBytes-len(p))
	}
	// Some servers read it as "/", which would be a way around the rows.
	if strings.Contains(path, `\`) {
		return "", wire.Reject(http.StatusBadRequest, "a path in a bucket has no backslash")
	}
	return string(p) + path, nil
}

// Folder returns what the keys in a folder start with. The root is ".".
func (p Prefix) Folder(path string) (string, error) {
	if path == "." {
		return string(p), nil
	}
	key, err := p.Key(path)
	return key + "/", err
}
