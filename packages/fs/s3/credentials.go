package s3

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
)

// keepFor is how long credentials are used before the kms is asked again.
const keepFor = 10 * time.Second

// credentials come from the kms, and from nowhere else.
type credentials struct {
	names  fsrules.BucketSecrets
	unwrap func(ctx context.Context, name string) ([]byte, error)
}

func (c credentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	var parts [3]string
	for i, name := range []string{c.names.KeyID, c.names.SecretKey, c.names.SessionToken} {
		if name == "" {
			continue
		}
		value, err := c.unwrap(ctx, name)
		if err != nil {
			return aws.Credentials{}, notSent{fmt.Sprintf("the kms did not give %s: %v", name, err)}
		}
		text := bytes.TrimSpace(value)
		if len(text) == 0 || bytes.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) {
			return aws.Credentials{}, notSent{name + " is empty, or has a character that no header can carry"}
		}
		parts[i] = string(text)
		clear(value)
	}
	return aws.Credentials{AccessKeyID: parts[0], SecretAccessKey: parts[1], SessionToken: parts[2], CanExpire: true, Expires: time.Now().Add(keepFor)}, nil
}
