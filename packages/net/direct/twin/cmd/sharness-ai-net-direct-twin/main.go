// Sharness-ai-net-direct-twin is the node sharness.net.direct.twin.
package main

import "github.com/sharness-ai/sharness-go/packages/net/direct/twin"

func main() { twin.Door().Main() }
