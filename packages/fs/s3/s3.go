// Package s3 is sharness.fs.s3: the fs door over a bucket.
//
// It has no network and no credentials of its own: it asks the kms for them, and
// sends through the net door. It reads no variable, file or metadata address.
//
// Every write names the version that the rows judged, so they hold among several
// doors. A server that ignores such conditions is not written to.
package s3

import (
	_ "embed"
	"errors"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/fs/internal/memory"
	"github.com/sharness-ai/sharness-go/packages/fs/internal/objectkey"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// spoolCapacity bounds the large bodies on their way in, all together. The door has no disk.
const spoolCapacity = 256 << 20

// maxBackoff is short, since a caller is waiting.
const maxBackoff = 500 * time.Millisecond

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	return fsdoor.DoorWith(fsrules.NodeS3, policy.Live, emits, fsrules.BucketOps(), open)
}

// bucket is what the door's requests share.
type bucket struct {
	client *sdk.Client
	name   *string
	prefix objectkey.Prefix
	room   *memory.Capacity
	// puts and uploads are the two ways to write. A server may honour conditions in only one.
	puts, uploads conditionProbe
}

func open(setup door.Setup) (fsdoor.Target, error) {
	b, _, err := fsrules.BucketOf(setup.Policy.Rows)
	switch {
	case err != nil:
		return nil, err
	case b == nil || setup.Edges["net"] == nil || setup.Secret == nil:
		return nil, errors.New("sharness.fs.s3 needs a bucket and edges to the net door and the kms, which files.bucket gives it; s3.twin needs none")
	}
	base, inPath := b.Server()
	client := sdk.New(sdk.Options{
		Region: b.SigningRegion(), BaseEndpoint: &base, UsePathStyle: inPath,
		Credentials: aws.NewCredentialsCache(credentials{b.Secrets.OrUsual(), setup.Secret}),
		HTTPClient:  netDoorClient{setup.Edges["net"]},
		Retryer: retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxBackoff, o.RateLimiter = maxBackoff, ratelimit.None
		}),
		// Not every server knows the newer checksums. Each body has a Content-MD5.
		RequestChecksumCalculation:   aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation:   aws.ResponseChecksumValidationWhenRequired,
		ContinueHeaderThresholdBytes: -1,
	})
	full := wire.Reject(http.StatusRequestEntityTooLarge, "the bodies on their way to a bucket have at most %d bytes together", spoolCapacity).
		WithHint("send a larger file as several appends")
	return &target{bucket: &bucket{client: client, name: &b.Name, prefix: objectkey.PrefixOf(b), room: memory.NewCapacity(spoolCapacity, full)}}, nil
}
