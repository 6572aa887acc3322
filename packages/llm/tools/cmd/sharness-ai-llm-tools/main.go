// Sharness-ai-llm-tools is the node sharness.llm.tools.
package main

import "github.com/sharness-ai/sharness-go/packages/llm/tools"

func main() { tools.Door().Main() }
