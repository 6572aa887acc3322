package s3

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// target is the bucket during one of the door's requests, which is served by one goroutine.
//
// A file is an object. A folder is whatever some key starts with; an empty one is
// kept as an object whose key ends in "/".
type target struct {
	*bucket
	ctx context.Context
	// found has, by path, what Open last found there: nil for nothing.
	found map[string]*object
	// ahead has first pages that were asked for early, by their folder's key.
	ahead map[string]func() (page, error)
}

func (t *target) During(ctx context.Context) fsdoor.Target {
	return &target{bucket: t.bucket, ctx: ctx, found: map[string]*object{}, ahead: map[string]func() (page, error){}}
}

func (t *target) Spool(string) (fsdoor.Spool, error) { return t.room.Spool(), nil }

func (t *target) Open(p string) (fsdoor.Info, fsdoor.Content, error) {
	key, err := t.prefix.Key(p)
	if err != nil {
		return fsdoor.Info{}, nil, err
	}
	o, err := t.head(key)
	t.found[p] = o
	if err != nil {
		return fsdoor.Info{}, nil, err
	} else if o != nil {
		return fsdoor.Info{Name: path.Base(p), Size: o.size, Executable: o.Metadata[executableKey] != ""}, o, nil
	}
	if keys, err := t.firstKeys(key + "/"); err != nil || keys == nil {
		return fsdoor.Info{}, nil, cmp.Or(err, fs.ErrNotExist)
	}
	return fsdoor.Info{Name: path.Base(p), Folder: true}, nil, nil
}

// head returns nil if there is no such object.
func (t *target) head(key string) (*object, error) {
	out, err := t.client.HeadObject(t.ctx, &sdk.HeadObjectInput{Bucket: t.name, Key: &key})
	status := statusOf(err)
	switch {
	case err == nil && (out.ETag == nil || out.ContentLength == nil):
		return nil, errors.New("the server gives no ETag or no length, so a version cannot be named")
	case err == nil:
		return &object{HeadObjectOutput: out, target: t, key: key, size: *out.ContentLength}, nil
	case status == http.StatusNotFound:
		return nil, nil
	case status == 0 || status >= http.StatusInternalServerError:
		return nil, failure(err)
	}
	// The answer to a HEAD has no reason, and a missing object can give 403. A listing tells both.
	listed, listErr := t.listOnce(&sdk.ListObjectsV2Input{Prefix: &key, MaxKeys: aws.Int32(1)})
	if listErr == nil && status == http.StatusForbidden && (len(listed.entries) == 0 || listed.entries[0].key != key) {
		return nil, nil
	}
	return nil, cmp.Or(listErr, failure(err))
}

// firstKeys returns up to two of the keys in a folder, its own among them.
func (t *target) firstKeys(folder string) (keys []string, _ error) {
	in := sdk.ListObjectsV2Input{Prefix: &folder, MaxKeys: aws.Int32(2)}
	for {
		listed, err := t.listOnce(&in)
		for _, e := range listed.entries {
			keys = append(keys, e.key)
		}
		in.ContinuationToken = listed.next
		if err != nil || len(keys) >= 2 || listed.next == nil {
			return keys, err
		}
	}
}

// noFileAbove refuses a path that would make a folder of a file.
func (t *target) noFileAbove(p string) error {
	errs := make([]error, strings.Count(p, "/"))
	var asking sync.WaitGroup
	for i, folder := 0, path.Dir(p); folder != "."; i, folder = i+1, path.Dir(folder) {
		asking.Go(func() {
			var o *object
			o, errs[i] = t.head(string(t.prefix) + folder)
			if o != nil {
				errs[i] = fsdoor.ErrNotFolder
			}
		})
	}
	asking.Wait()
	return cmp.Or(errs...)
}

func (t *target) Mkdir(p string) error {
	if t.found[p] != nil {
		return fsdoor.ErrNotFolder
	} else if err := t.noFileAbove(p); err != nil {
		return err
	}
	return t.put(string(t.prefix)+p+"/", nil, draft{})
}

func (t *target) Remove(p string) error {
	key := string(t.prefix) + p
	if t.found[p] == nil {
		key += "/"
		keys, err := t.firstKeys(key)
		if err != nil {
			return err
		} else if len(keys) > 1 || len(keys) == 1 && keys[0] != key {
			return fsdoor.ErrNotEmpty
		}
	}
	err := change(func(func(*sdk.Options)) error {
		// It has no condition, so a second try could delete what was written since the first.
		_, err := t.client.DeleteObject(t.ctx, &sdk.DeleteObjectInput{Bucket: t.name, Key: &key}, func(o *sdk.Options) { o.Retryer = aws.NopRetryer{} })
		return err
	})
	if err != nil {
		return err
	}
	// As on a disk, a folder outlives its last file, unless the key may not write there.
	if above := path.Dir(p); above != "." {
		folder := string(t.prefix) + above + "/"
		if keys, err := t.firstKeys(folder); err == nil && keys == nil {
			_ = t.put(folder, nil, draft{})
		}
	}
	return nil
}
