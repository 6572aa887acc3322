// Sharness-ai-llm calls a session's llm door, or starts one of its targets.
package main

import "github.com/sharness-ai/sharness-go/packages/llm"

func main() { llm.Main() }
