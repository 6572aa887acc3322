// Sharness-ai-fs-disk is the fs door over a folder of the host.
package main

import "github.com/sharness-ai/sharness-go/packages/fs/disk"

func main() { disk.Door().Main() }
