package s3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

const (
	// minPart is S3's least size for any part but the last.
	minPart = 5 << 20
	// partSize fits, in Base64, in one call of the net door.
	partSize = 8 << 20
	// copySize is the most that the server copies in one part.
	copySize = 512 << 20
	// cleanupTimeout is for clearing up, which goes on after the caller has left.
	cleanupTimeout = 10 * time.Second
)

// parts is an upload that has begun. Nothing of it shows until it is completed.
type parts struct {
	*target
	key, id *string
	sent    []types.CompletedPart
}

// upload writes an object in parts. The server itself copies kept, so an append
// to a large file sends only what is new.
func (t *target) upload(key string, kept *object, content io.Reader, size int64, d draft) (err error) {
	begun, err := t.client.CreateMultipartUpload(t.ctx, &sdk.CreateMultipartUploadInput{
		Bucket: t.name, Key: &key,
		Metadata: d.like.Metadata, ContentType: d.like.ContentType, ContentEncoding: d.like.ContentEncoding,
		ContentLanguage: d.like.ContentLanguage, ContentDisposition: d.like.ContentDisposition, CacheControl: d.like.CacheControl,
		StorageClass: d.like.StorageClass, ServerSideEncryption: d.like.ServerSideEncryption, SSEKMSKeyId: d.like.SSEKMSKeyId,
	})
	if err != nil {
		return failure(err)
	}
	p := parts{target: t, key: &key, id: begun.UploadId}
	defer func() {
		if err != nil {
			p.abort()
		}
	}()
	if kept != nil {
		if err := p.copy(kept); err != nil {
			return err
		}
	}
	if err := p.send(content, size); err != nil {
		return err
	}
	in := sdk.CompleteMultipartUploadInput{
		Bucket: t.name, Key: &key, UploadId: p.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: p.sent},
		IfMatch: d.ifMatch, IfNoneMatch: d.ifNoneMatch,
	}
	return change(func(watch func(*sdk.Options)) error {
		_, err := t.client.CompleteMultipartUpload(t.ctx, &in, watch)
		return err
	})
}

func (p *parts) next() *int32 { return new(int32(len(p.sent) + 1)) }

func (p *parts) copy(kept *object) error {
	source := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(*p.name + "/" + kept.key))
	count := (kept.size + copySize - 1) / copySize
	for i := range count {
		start, end := kept.size*i/count, kept.size*(i+1)/count
		in := sdk.UploadPartCopyInput{Bucket: p.name, Key: p.key, UploadId: p.id, PartNumber: p.next(), CopySource: &source, CopySourceIfMatch: kept.ETag}
		if count > 1 {
			in.CopySourceRange = byteRange(start, end-start)
		}
		out, err := p.client.UploadPartCopy(p.ctx, &in)
		if conflicts(err) && p.stillHas(kept) {
			// SeaweedFS compares with another ETag than it gives out. Completing has a condition too.
			in.CopySourceIfMatch = nil
			out, err = p.client.UploadPartCopy(p.ctx, &in)
		}
		if conflicts(err) {
			return fsdoor.ErrChanged
		} else if err != nil {
			return failure(err)
		} else if out.CopyPartResult == nil {
			return errors.New("the server did not say what it copied")
		}
		p.sent = append(p.sent, types.CompletedPart{PartNumber: in.PartNumber, ETag: out.CopyPartResult.ETag})
	}
	return nil
}

func (p *parts) stillHas(kept *object) bool {
	now, _ := p.head(kept.key) // on a failure the request starts over
	return now != nil && *now.ETag == *kept.ETag
}

func (p *parts) send(content io.Reader, size int64) error {
	for ; size > 0; size -= partSize {
		data := make([]byte, min(size, partSize))
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		out, err := p.client.UploadPart(p.ctx, &sdk.UploadPartInput{
			Bucket: p.name, Key: p.key, UploadId: p.id, PartNumber: p.next(), Body: bytes.NewReader(data), ContentMD5: digest(data),
		})
		if err != nil {
			return failure(err)
		}
		p.sent = append(p.sent, types.CompletedPart{PartNumber: p.next(), ETag: out.ETag})
	}
	return nil
}

// abort frees the parts, which the bucket's owner would otherwise pay for.
func (p *parts) abort() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), cleanupTimeout)
	defer cancel()
	_, _ = p.client.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{Bucket: p.name, Key: p.key, UploadId: p.id})
}
