// Sharness-ai-net calls a session's net door, or starts one of its targets.
package main

import netdoor "github.com/sharness-ai/sharness-go/packages/net"

func main() { netdoor.Main() }
