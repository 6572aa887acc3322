// Sharness-ai-net-direct is the node sharness.net.direct.
package main

import "github.com/sharness-ai/sharness-go/packages/net/direct"

func main() { direct.Door().Main() }
