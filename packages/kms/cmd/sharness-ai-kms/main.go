// Sharness-ai-kms is the node sharness.kms.
package main

import "github.com/sharness-ai/sharness-go/packages/kms"

func main() { kms.Door().Main() }
