// Sharness-ai-fs-s3 is the fs door over an S3 bucket.
package main

import "github.com/sharness-ai/sharness-go/packages/fs/s3"

func main() { s3.Door().Main() }
