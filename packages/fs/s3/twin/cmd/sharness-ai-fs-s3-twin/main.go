// Sharness-ai-fs-s3-twin is the fs door over a bucket in memory.
package main

import "github.com/sharness-ai/sharness-go/packages/fs/s3/twin"

func main() { twin.Door().Main() }
