package s3

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"io"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// draft is an object's next version, apart from its content.
type draft struct {
	// like has the attributes that it gets.
	like sdk.HeadObjectOutput
	condition
}

// condition is what must be at a key for a write to be made.
type condition struct{ ifMatch, ifNoneMatch *string }

func ifAbsent() condition { return condition{ifNoneMatch: new("*")} }

func (t *target) Write(p string, content *io.SectionReader, executable bool) error {
	d := draft{condition: ifAbsent()}
	if old := t.found[p]; old != nil {
		d = draft{*old.HeadObjectOutput, condition{ifMatch: old.ETag}}
		d.like.ContentEncoding, d.like.Metadata = nil, nil // they describe the old content
	} else if err := t.noFileAbove(p); err != nil {
		return err
	}
	if executable {
		d.like.Metadata = map[string]string{executableKey: "true"}
	}
	return t.store(string(t.prefix)+p, nil, io.NewSectionReader(content, 0, content.Size()), content.Size(), d)
}

func (t *target) Append(p string, content *io.SectionReader) error {
	old := t.found[p]
	if old == nil {
		return fsdoor.ErrChanged
	}
	d := draft{*old.HeadObjectOutput, condition{ifMatch: old.ETag}}
	more := io.NewSectionReader(content, 0, content.Size())
	if old.size >= minPart {
		return t.store(old.key, old, more, content.Size(), d)
	}
	return t.store(old.key, nil, io.MultiReader(io.NewSectionReader(old, 0, old.size), more), old.size+content.Size(), d)
}

// store replaces an object in one step with kept, if there is one, and then content.
func (t *target) store(key string, kept *object, content io.Reader, size int64, d draft) error {
	if kept != nil || size > partSize {
		if err := t.uploads.run(t, t.tryUpload); err != nil {
			return err
		}
		return t.upload(key, kept, content, size, d)
	}
	if err := t.puts.run(t, t.tryPut); err != nil {
		return err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return err
	}
	return t.put(key, data, d)
}

func (t *target) put(key string, data []byte, d draft) error {
	in := sdk.PutObjectInput{
		Bucket: t.name, Key: &key, Body: bytes.NewReader(data), ContentMD5: digest(data), IfMatch: d.ifMatch, IfNoneMatch: d.ifNoneMatch,
		Metadata: d.like.Metadata, ContentType: d.like.ContentType, ContentEncoding: d.like.ContentEncoding,
		ContentLanguage: d.like.ContentLanguage, ContentDisposition: d.like.ContentDisposition, CacheControl: d.like.CacheControl,
		StorageClass: d.like.StorageClass, ServerSideEncryption: d.like.ServerSideEncryption, SSEKMSKeyId: d.like.SSEKMSKeyId,
	}
	return change(func(watch func(*sdk.Options)) error {
		_, err := t.client.PutObject(t.ctx, &in, watch)
		return err
	})
}

func digest(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}
