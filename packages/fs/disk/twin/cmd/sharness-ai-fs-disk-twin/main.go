// Sharness-ai-fs-disk-twin is the fs door over memory.
package main

import "github.com/sharness-ai/sharness-go/packages/fs/disk/twin"

func main() { twin.Door().Main() }
