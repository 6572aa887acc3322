// Sharness-ai-llm-tools-twin is the node sharness.llm.tools.twin.
package main

import "github.com/sharness-ai/sharness-go/packages/llm/tools/twin"

func main() { twin.Door().Main() }
