// Sharness-ai-fs calls a session's fs door, or starts one of its targets.
package main

import fsdoor "github.com/sharness-ai/sharness-go/packages/fs"

func main() { fsdoor.Main() }
