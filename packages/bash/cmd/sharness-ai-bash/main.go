// Sharness-ai-bash is the node sharness.bash.
package main

import "github.com/sharness-ai/sharness-go/packages/bash"

func main() { bash.Door().Main() }
