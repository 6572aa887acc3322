// Sharness-ai-net-proxy is the node sharness.net.proxy.
package main

import "github.com/sharness-ai/sharness-go/packages/net/proxy"

func main() { proxy.Door().Main() }
